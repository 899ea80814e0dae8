import { $, equal, test } from "/e2e/testdata/harness.js";
import { isSecret, notePasswords } from "./secrets.js";

test("a field that was shown while it was empty stays secret", "<input type=password aria-label=Key>", () => {
  notePasswords();
  $("input").type = "text";
  equal(isSecret($("input")), true);
});

test("so does a new field that has a password's value", "<input type=password value=Qzx7horse>", () => {
  notePasswords();
  document.body.innerHTML = "<input id=a value=Qzx7horse><input id=b value=other>";
  equal([isSecret($("#a")), isSecret($("#b"))], [true, false]);
});

test("a label can say so", "<label>Password <input id=a></label><label>Passenger <input id=b></label>", () => {
  equal([isSecret($("#a")), isSecret($("#b"))], [true, false]);
});
