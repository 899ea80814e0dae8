// A page that comes as it is scrolled: a list that adds rows after a timer, and texts that a script fades in.
import { motion } from "motion/react";
import { createElement as h, useState } from "react";
import { createRoot } from "react-dom/client";
import InfiniteScroll from "react-infinite-scroll-component";

const numbers = (length) => Array.from({ length }, (_, i) => i + 1);
const fadeIn = { initial: { opacity: 0 }, whileInView: { opacity: 1 } };

function Stories() {
  const [count, setCount] = useState(20);
  held.Story = () => count;
  const next = () => setTimeout(() => setCount(count + 20), 1000);
  const rows = numbers(count).map((n) => h("p", { key: n }, `Story ${n}`));
  const feed = { dataLength: count, next, hasMore: count < 60, loader: h("h4", null, "Loading…"), height: 200 };
  return h("div", { id: "Story" }, h(InfiniteScroll, feed, rows));
}

const card = (n) =>
  h(motion.li, { key: n, ...fadeIn, style: { height: 100 } }, h("b", null, `Card ${n}`), h("i", null, `$${n}`));

createRoot(document.body.appendChild(document.createElement("div"))).render([
  h(Stories, { key: 1 }),
  h("ul", { key: 2, id: "Card" }, numbers(40).map(card)),
  h("p", { key: 3, style: { opacity: 0 } }, "Never shown"),
  h(motion.section, { key: 4, ...fadeIn, transition: { delay: 0.5 }, viewport: { once: true } }, "Last words"),
]);
