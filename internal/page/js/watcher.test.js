import { $, equal, test } from "/e2e/testdata/harness.js";
import { changesAfter, endRound, lastChange } from "./watcher.js";

const ids = (nodes) => nodes.map((node) => node.id ?? node.data);

test("it sees what comes, changes and goes", `<p id=a>One</p><ul id=list><li>x</ul><b id=b></b>`, () => {
  const round = endRound();
  $("#a").firstChild.data = "Two";
  $("li").remove();
  $("#b").className = "loud";
  const { touched, shrunk, restyled, lost } = changesAfter(round);
  equal([ids(touched), ids(shrunk), ids(restyled), lost], [["Two"], ["list"], ["b"], false]);
});

test("it finds what no mutation tells", `<style></style><input id=name><p id=tip><b id=in>x</b></p>`, () => {
  const round = endRound();
  $("#name").value = "Ada";
  document.styleSheets[0].insertRule("#tip { display: none }");
  const { touched, restyled } = changesAfter(round);
  equal([ids(touched), ids(restyled)], [["name"], ["tip"]]);
});

test("it sees into a shadow root that comes later", `<div id=host></div>`, () => {
  let round = endRound();
  const root = $("#host").attachShadow({ mode: "open" });
  const first = changesAfter(round);
  ({ round } = first);
  root.append("Inner");
  equal([ids(first.touched), ids(changesAfter(round).touched)], [["host"], ["Inner"]]);
});

test("a reading that Go has not heard loses nothing", `<p id=a></p>`, () => {
  const heard = endRound();
  $("#a").append("New");
  changesAfter(heard);
  const again = changesAfter(heard);
  equal([ids(again.touched), ids(changesAfter(again.round).touched)], [["New"], []]);
});

test("a full log says so, once", `<div></div>`, () => {
  const heard = endRound();
  $("div").append(...Array(9000).fill("x"));
  const { lost, round } = changesAfter(heard);
  $("div").append("y");
  equal([lost, changesAfter(round).lost], [true, false]);
});

test(
  "a field that a style reveals is a change",
  `<style>:not(:checked) + input { display: none }</style><input type=checkbox><input>`,
  () => {
    const round = endRound();
    equal(lastChange() > round, false);
    $("input").checked = true;
    equal(lastChange() > round, true);
  },
);
