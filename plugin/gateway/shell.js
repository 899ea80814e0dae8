// Reads a shell command for what OpenCode's patterns miss or mistake. A script can still do anything.

/** Text in double quotes, in which a substitution can have quotes of its own. */
const QUOTED = /"(?:\\.|\$\((?:"(?:\\.|[^"\\])*"|[^")])*\)|\$(?!\()|[^"\\$])*"|"(?:\\.|[^"\\])*"/.source;
/** A redirection, a separator of commands, a comment, or a word with its quotes. */
const TOKEN = String.raw`\d*(?:&>>?|>[>|&]?|<[<&>]?<?-?)|[;&|()\`\n]|#[^\n]*|(?:${QUOTED}|'[^']*'|\\.|[^\s;&|()\`"'\\<>])+`;
/** A substitution ends at its own parenthesis, or if that is hard to tell, at the last. */
const SUBSTITUTION = /(?<!\\)(\$\((?:"[^"]*"|\([^()]*\)|[^"'()])*\)|\$\(.*\)|`[^`]*`)/gs;
const SEPARATOR = /^[;&|()`\n]$/;
const REDIRECTION = /^\d*&?[<>]/;
/** What can stand before a command's own name. */
const PREFIX =
  /^(\w+=.*|-.*|\d+\w?|[{!]|if|then|else|elif|do|while|until|env|sudo|exec|command|time|timeout|nice|nohup|xargs)$/s;
const SHELL = /^(eval|(.*\/)?(ba|z|da)?sh)$/;
const OPTION_WITH_VALUE = /^(-C|-c|--git-dir|--work-tree|--namespace|--config-env)$/;
const COMMITS = /^(commit|push|merge|revert|cherry-pick|rebase|am|pull)$/;
/** What OpenCode does not take for a command, so that no rule sees its redirection. */
const UNSEEN = /^(|cd|pushd|popd|export|declare|typeset|local|readonly|unset|\[\[?|\}|done|fi|esac)$/;

/**
 * A command's words without their quotes, the files that it writes, and its here-documents.
 * @typedef {{words: string[], writes: string[], documents: {text: string, expanded: boolean}[]}} Command
 */

/** @param {string} token */
const unquote = (token) => token.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/gs, "$1$2$3");

/**
 * Returns the scripts that run inside a word's double quotes.
 * @param {string} word
 */
function substitutions(word) {
  const live = word.replace(new RegExp(String.raw`(${QUOTED})|'[^']*'|\\.`, "gs"), "$1");
  return (live.match(SUBSTITUTION) ?? []).map((text) => text.replace(/^\$\(|^`|.$/gs, ""));
}

/** @type {(script: string) => Command[]} */
function parse(script) {
  /** @type {Command} */
  let command = { words: [], writes: [], documents: [] };
  const commands = [command];
  /** Here-documents whose text begins on the next line. @type {{command: Command, end: string}[]} */
  const pending = [];
  const tokens = new RegExp(TOKEN, "gs");
  let redirection = "";
  for (let match = tokens.exec(script); match; match = tokens.exec(script)) {
    const token = match[0].replaceAll("\\\n", "");
    if (SEPARATOR.test(token)) {
      for (const { command, end } of token === "\n" ? pending.splice(0) : []) {
        const lines = script.slice(tokens.lastIndex).split("\n");
        const last = lines.findIndex((line) => line.replace(/^\t+/, "") === unquote(end));
        if (last >= 0) {
          const text = lines.slice(0, last + 1).join("\n");
          command.documents.push({ text, expanded: end === unquote(end) });
          tokens.lastIndex += text.length + 1;
        }
      }
      command = { words: [], writes: [], documents: [] };
      commands.push(command);
    } else if (REDIRECTION.test(token) || token === "" || token.startsWith("#")) {
      // Its word follows.
    } else if (/^\d*<<-?$/.test(redirection)) {
      pending.push({ command, end: token });
    } else if (redirection === "" || redirection === "<<<") {
      command.words.push(unquote(token));
    } else if (redirection.includes(">") && !/^(\d|-|\/dev\/null)$/.test(token)) {
      command.writes.push(token);
    }
    redirection = REDIRECTION.test(token) ? token : "";
    commands.push(...(token.startsWith("#") ? [] : substitutions(token).flatMap(parse)));
  }
  return commands;
}

/** @param {Command} command */
function nameAndArgs({ words }) {
  const start = words.findIndex((word) => !PREFIX.test(word));
  return start < 0 ? [] : words.slice(start);
}

/**
 * Finds git commit, git push and the like, where a pattern would miss them behind an option, or take a text for one.
 * @param {string} script
 * @returns {boolean}
 */
export function commitsOrPushes(script) {
  const commands = parse(script);
  const hasShell = commands.some((command) => SHELL.test(nameAndArgs(command)[0] ?? ""));
  return commands.some((command) => {
    const [name = "", ...args] = nameAndArgs(command);
    const scripts = command.documents.flatMap(({ text, expanded }) =>
      hasShell ? [text] : (expanded && text.match(/(?<!\\)(\$\(.*?\)|`.*?`)/gs)) || [],
    );
    if ([...scripts, ...(SHELL.test(name) ? [args.join(" ")] : [])].some(commitsOrPushes)) {
      return true;
    }
    const verb = args.find((arg, i) => !arg.startsWith("-") && !OPTION_WITH_VALUE.test(args[i - 1] ?? "")) ?? "";
    const makesNone = !/commit|push/.test(verb) && args.some((arg) => /^--(abort|quit|ff-only|squash|help)$/.test(arg));
    const onlyEdits = /revert|cherry-pick/.test(verb) && args.some((arg) => arg === "-n" || arg === "--no-commit");
    return /(^|\/)git$/.test(name) && COMMITS.test(verb) && !makesNone && !onlyEdits;
  });
}

/**
 * OpenCode asks about commands, so `> file` alone would empty a file unasked. This puts
 * before such a script a command that does nothing, and that the rules then judge.
 * @param {string} script
 */
export function showRedirections(script) {
  const unseen = parse(script).some(
    (command) => command.writes.length > 0 && UNSEEN.test(nameAndArgs(command)[0] ?? ""),
  );
  return unseen ? `: writes-a-file; ${script}` : script;
}
