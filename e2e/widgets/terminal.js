// A terminal whose shell echoes, but not at the prompt for a password that `login` brings up.
import "@xterm/xterm/css/xterm.css";
import { Terminal } from "@xterm/xterm";

const terminal = new Terminal({ rows: 10 });
terminal.open(document.body.appendChild(document.createElement("div")));
terminal.write("Welcome\r\n$ ");

const lines = [];
let line = "";
terminal.onData((data) => {
  for (const key of data) {
    if (key === "\r") {
      lines.push(line);
      terminal.write(line === "login" ? "\r\nPassword: " : "\r\ndone\r\n$ ");
      line = "";
    } else {
      line += key;
      lines.at(-1) === "login" || terminal.write(key);
    }
  }
});
held.lines = () => [...lines, line];
