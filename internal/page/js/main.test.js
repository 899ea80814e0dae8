import { $, equal, test } from "/e2e/testdata/harness.js";
import { call, each, pick } from "./main.js";

test("a node that has left its document reaches no helper", "<p>One</p><b>Two</b>", async () => {
  const [gone, there] = [$("p"), $("b")];
  gone.remove();
  equal([(await call("glance", 0, gone)) === undefined, each("glance", 0, gone, there)], [true, [null, "Two"]]);
});

test("a result's nodes follow it, each once", "<input>", async () => {
  const [json, ...nodes] = await pick("prepareDocument", 0, { round: 0 }, $("input"), $("input"));
  const within = JSON.parse(json).flags.map(({ node }) => nodes[node].localName);
  equal([within, nodes.length], [["input", "input"], 2]);
});
