import { $, equal, test } from "/e2e/testdata/harness.js";
import { aim } from "./pointer.js";

test(
  "it aims at the part that is not covered",
  `<button style="position:fixed;inset:0 auto auto 0;width:200px;height:40px">Go</button>
  <div style="position:fixed;inset:0 auto auto 0;width:150px;height:40px"></div>`,
  async () => {
    const { x, y } = await aim($("button"), "click");
    equal(document.elementFromPoint(x, y).localName, "button");
  },
);

test(
  "it says why it cannot",
  `<button id=a disabled>A</button><button id=b hidden>B</button><button id=c>C</button>
  <div id=veil style="position:fixed;inset:0">Wait</div>`,
  async () => {
    const problems = [];
    for (const id of ["#a", "#b", "#c"]) {
      problems.push((await aim($(id), "click")).problem);
    }
    equal(problems, ["is disabled", "is not visible", "is covered by <div#veil> Wait"]);
  },
);
