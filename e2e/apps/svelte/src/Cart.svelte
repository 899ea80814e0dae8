<script>
  let paid = $state(false);
  async function pay() {
    await fetch("/pay");
    paid = true;
  }
</script>

<section class="cart">
  <button type="button">Back</button>
  <button type="button" class="pay" onclick={pay}>Pay</button>
  <p>{paid ? "Paid" : "Open"}</p>
</section>

<style>
  .cart {
    color: navy;
  }

  .pay {
    width: 200px;
  }
</style>
