<script setup>
import { ref } from "vue";

const paid = ref(false);
async function pay() {
  await fetch("/pay");
  paid.value = true;
}
</script>

<template>
  <section class="cart">
    <button type="button">Back</button>
    <button type="button" class="pay" @click="pay">Pay</button>
    <p>{{ paid ? "Paid" : "Open" }}</p>
  </section>
</template>

<style scoped>
.cart {
  color: navy;
}

.pay {
  width: 200px;
}
</style>
