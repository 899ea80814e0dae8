"use client";
import { useState } from "react";
import "./cart.css";

export function Cart() {
  const [paid, setPaid] = useState(false);
  async function pay() {
    await fetch("/pay");
    setPaid(true);
  }
  return (
    <section className="cart">
      <button type="button">Back</button>
      <button type="button" className="pay" onClick={pay}>
        Pay
      </button>
      <p>{paid ? "Paid" : "Open"}</p>
    </section>
  );
}
