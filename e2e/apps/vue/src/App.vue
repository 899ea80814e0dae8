<script setup>
import Cart from "./Cart.vue";
</script>

<template>
  <main>
    <Cart />
  </main>
</template>
