// Finds git commit and git push in a shell command, where a pattern would miss them
// behind an option or take a search for one. A script can still do either.

/** A separator of commands, or a word with its quotes. */
const TOKEN = /[;&|()`\n]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()`"'\\])+/gs;
const SEPARATOR = /^[;&|()`\n]$/;
/** What can stand before a command's own name. */
const PREFIX = /^(\w+=.*|-.*|\d+\w?|[{!]|if|then|else|do|while|env|sudo|exec|command|time|timeout|nice|nohup|xargs)$/s;
const SHELL = /^(eval|(.*\/)?(ba|z|da)?sh)$/;
const OPTION_WITH_VALUE = /^(-C|-c|--git-dir|--work-tree|--namespace|--config-env)$/;

/**
 * @param {string} script
 * @returns {boolean}
 */
export function commitsOrPushes(script) {
  /** @type {string[][]} */
  const commands = [[]];
  for (const token of script.replaceAll("\\\n", "").match(TOKEN) ?? []) {
    if (SEPARATOR.test(token)) {
      commands.push([]);
    } else {
      commands.at(-1)?.push(token.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/gs, "$1$2$3"));
    }
  }
  return commands.some((words) => {
    const [name = "", ...args] = words.slice(words.findIndex((word) => !PREFIX.test(word)));
    if (SHELL.test(name)) {
      return commitsOrPushes(args.join(" "));
    }
    const verb = args.find((arg, i) => !arg.startsWith("-") && !OPTION_WITH_VALUE.test(args[i - 1] ?? ""));
    return /(^|\/)git$/.test(name) && (verb === "commit" || verb === "push");
  });
}
