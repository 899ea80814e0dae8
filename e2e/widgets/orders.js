// A small app with a bug: until window.fixed, it shows an empty list when its server fails.
import { createElement as h, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

function SignIn({ onDone }) {
  const field = (label, props) => h("label", null, label, h("input", props));
  const submit = (event) => {
    event.preventDefault();
    const form = new FormData(event.target);
    onDone(form.get("password") === "Qzx7-horse" && form.get("terms") ? form.get("region") : "");
  };
  return h(
    "form",
    { onSubmit: submit },
    field("Email", { name: "email" }),
    field("Password", { name: "password", type: "password" }),
    h("select", { name: "region", "aria-label": "Region" }, h("option", null, "North"), h("option", null, "South")),
    field("I agree", { name: "terms", type: "checkbox" }),
    h("button", { type: "submit" }, "Sign in"),
  );
}

function Orders({ region }) {
  const [orders, setOrders] = useState([]);
  const [problem, setProblem] = useState("");
  useEffect(() => {
    fetch("/api/orders").then(async (response) => setOrders(await response.json()));
  }, []);
  const cancel = async (order) => {
    const response = await fetch("/api/cancel", { method: "POST", body: order });
    if (response.ok || !window.fixed) {
      setOrders(orders.filter((other) => other !== order));
    } else {
      setProblem(`Could not cancel ${order}`);
    }
  };
  const row = (order) =>
    h(
      "tr",
      { key: order },
      h("td", null, order),
      h("td", null, h("button", { type: "button", onClick: () => cancel(order) }, "Cancel")),
    );
  return h(
    "main",
    null,
    h("h1", null, `Orders in the ${region}`),
    problem && h("p", { role: "alert" }, problem),
    h(
      "table",
      null,
      h("thead", null, h("tr", null, h("th", null, "Order"), h("th"))),
      h("tbody", null, orders.map(row)),
    ),
  );
}

function App() {
  const [region, setRegion] = useState("");
  return region ? h(Orders, { region }) : h(SignIn, { onDone: setRegion });
}

createRoot(document.body.appendChild(document.createElement("div"))).render(h(App));
