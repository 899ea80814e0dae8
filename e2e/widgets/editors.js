import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/javascript/javascript.js";
import "codemirror5/addon/edit/closebrackets.js";
import "prosemirror-view/style/prosemirror.css";
import "quill/dist/quill.core.css";
import { javascript } from "@codemirror/lang-javascript";
import ace from "ace-builds";
import { basicSetup, EditorView } from "codemirror";
import CodeMirror5 from "codemirror5";
import { exampleSetup } from "prosemirror-example-setup";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView as ProseView } from "prosemirror-view";
import Quill from "quill";

const code = "function old() {\n  return 1;\n}";
const host = (css = "") => Object.assign(document.body.appendChild(document.createElement("div")), { style: css });

const five = CodeMirror5(host(), {
  value: code,
  screenReaderLabel: "CodeMirror 5",
  autoCloseBrackets: true,
  lineNumbers: true,
});
five.setSize(null, 120);
held["CodeMirror 5"] = () => five.getValue();

const six = new EditorView({
  doc: code,
  extensions: [
    basicSetup,
    javascript(),
    EditorView.contentAttributes.of({ "aria-label": "CodeMirror 6" }),
    EditorView.theme({ "&": { height: "120px" } }),
  ],
  parent: host(),
});
held["CodeMirror 6"] = () => six.state.doc.toString();

const prose = new ProseView(host(), {
  state: EditorState.create({
    doc: schema.node("doc", null, [schema.node("paragraph", null, schema.text("Old words"))]),
    plugins: exampleSetup({ schema, menuBar: false }),
  }),
  attributes: { "aria-label": "ProseMirror" },
});
held.ProseMirror = () => prose.state.doc.textBetween(0, prose.state.doc.content.size, "\n", "\n");

const quill = new Quill(host());
quill.setText("Old words");
quill.root.ariaLabel = "Quill";
held.Quill = () => quill.getText().slice(0, -1);

const aceEditor = ace.edit(host("height:120px"), { value: code, textInputAriaLabel: "Ace" });
held.Ace = () => aceEditor.getValue();
