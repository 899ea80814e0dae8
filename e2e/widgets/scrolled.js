// A page that comes as it is scrolled: lists that add or draw rows, and texts that a script fades in.
import { motion } from "motion/react";
import { createElement as h, useState } from "react";
import { createRoot } from "react-dom/client";
import InfiniteScroll from "react-infinite-scroll-component";
import Select from "react-select";
import { Virtuoso } from "react-virtuoso";

const numbers = (length) => Array.from({ length }, (_, i) => i + 1);
const fadeIn = { initial: { opacity: 0 }, whileInView: { opacity: 1 } };

/** With no height, it is the page that scrolls. Rows that have yet to slide in then stick out of their wrapper. */
function Feed({ name, height, slide }) {
  const [count, setCount] = useState(20);
  held[name] = () => count;
  const next = () => setTimeout(() => setCount(count + 20), 1000);
  const rows = numbers(count).map((n) =>
    h(motion.p, { key: n, ...slide, style: { height: 60, margin: 0 } }, `${name} ${n}`),
  );
  const feed = { dataLength: count, next, hasMore: count < 60, loader: h("h4", null, "Loading…"), height };
  return h("div", { id: name }, h(InfiniteScroll, feed, rows));
}

const line = (i) => [
  `Line ${i + 1}`,
  h("input", { key: 1, id: `note${i}` }),
  h("s", { key: 2, style: { opacity: 0 } }, "Hint"),
];
const Footer = () => "That is all";
const lines = {
  id: "Line",
  style: { height: 300 },
  totalCount: 500,
  itemContent: line,
  components: { Footer },
};
const slide = { initial: { opacity: 0, y: 40 }, whileInView: { opacity: 1, y: 0 } };

const card = (n) =>
  h(motion.li, { key: n, ...fadeIn, style: { height: 100 } }, h("b", null, `Card ${n}`), h("i", null, `$${n}`));

createRoot(document.body.appendChild(document.createElement("div"))).render([
  h("nav", { key: 7, style: { position: "fixed", inset: "auto 0 0" } }, h("ul", { role: "menu" }, "Home")),
  h(Select, { key: 0, "aria-label": "Fruit", options: [{ label: "Pear" }], closeMenuOnScroll: true }),
  h(Feed, { key: 1, name: "Story", height: 200 }),
  h(Virtuoso, { key: 2, ...lines }),
  h("ul", { key: 3, id: "Card" }, numbers(40).map(card)),
  h(motion.section, { key: 4, initial: fadeIn.initial }, "Never shown"),
  h(motion.section, { key: 5, ...fadeIn, transition: { delay: 0.5 }, viewport: { once: true } }, "Last words"),
  h(Feed, { key: 6, name: "Post", slide }),
]);
