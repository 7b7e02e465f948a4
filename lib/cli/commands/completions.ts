/** Completion scripts, from the table of commands. They never run Davit, so they are instant. */
import type { CliContext, CoreCommand } from "../command.ts";
import { flagsOf } from "../flags.ts";
import type { Flag } from "../plugin.ts";

const SCRIPTS: Readonly<Record<string, (commands: readonly CoreCommand[]) => string>> = { bash, zsh, fish };

export function completions({ operands: [shell], out, program }: CliContext): void {
  out.raw(SCRIPTS[shell](program.commands));
}

const takesPath = ({ value = "" }: Flag): boolean => /FILE|PATH/.test(value);
const takesWord = ({ value, optional }: Flag): boolean => Boolean(value && !optional);
const spellings = ({ name, short }: Flag): string[] => [`--${name}`, ...short ? [`-${short}`] : []];
const takesFiles = ({ operands = [] }: CoreCommand): boolean =>
  operands.some((name) => /FILE|EXPORT|SOURCE|PATH|DIR|FOLDER/.test(name));

/** For the start of a command line, and for each first word of several commands: the words that may come next. */
function menus(commands: readonly CoreCommand[]): Map<string, Map<string, string>> {
  const all = new Map([["", new Map<string, string>()]]);
  for (const { name, summary } of commands) {
    const [first, second] = name.split(" ");
    if (second) all.set(first, (all.get(first) ?? new Map()).set(second, summary));
    all.get("")!.set(first, second ? `One of: ${[...all.get(first)!.keys()].join(", ")}.` : summary);
  }
  return all;
}

/** The possible command names, and the flags that take the next word as their value. */
function vocabularyOf(commands: readonly CoreCommand[]): { names: string[]; valued: string[] } {
  return {
    names: [...new Set(commands.flatMap(({ name }) => [name.split(" ")[0], name]))],
    valued: [...new Set(commands.flatMap(flagsOf).filter(takesWord).flatMap(spellings))],
  };
}

function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Shell code, for bash and zsh, that finds the command among the words before the cursor. */
function findCommand(commands: readonly CoreCommand[], words: string): string {
  const { names, valued } = vocabularyOf(commands);
  return `  for word in ${words}; do
    case $last in ${valued.join("|")}|'=') last=$word; continue ;; esac
    last=$word
    case "\${cmd:+$cmd }$word" in ${names.map(quote).join("|")}) cmd="\${cmd:+$cmd }$word" ;; esac
  done`;
}

function bash(commands: readonly CoreCommand[]): string {
  const arms = commands.map((command) => {
    const flags = flagsOf(command);
    const values = flags.filter(takesWord).map((flag) =>
      `        ${spellings(flag).join("|")}) flags= files=${takesPath(flag) ? 1 : ""} words=${
        quote(flag.choices?.join(" ") ?? "")
      } ;;`
    );
    return `    ${quote(command.name)})
      flags=${quote(flags.map(({ name }) => `--${name}`).join(" "))}
      files=${takesFiles(command) ? 1 : ""} words=${quote(command.choices?.join(" ") ?? "")}
      case $prev in
${values.join("\n")}
      esac ;;`;
  });
  return `# In ~/.bashrc: source <(davit completions bash)
_davit() {
  local cur=\${COMP_WORDS[COMP_CWORD]} prev=\${COMP_WORDS[COMP_CWORD-1]} cmd= word last= words= files= flags='--help --version'
  # Bash makes three words of --flag=value.
  if [[ $cur == = ]]; then cur=; elif [[ $prev == = ]]; then prev=\${COMP_WORDS[COMP_CWORD-2]}; fi
${findCommand(commands, '"${COMP_WORDS[@]:1:COMP_CWORD-1}"')}
  case $cmd in
${
    Array.from(menus(commands), ([at, menu]) => `    ${quote(at)}) words=${quote([...menu.keys()].join(" "))} ;;`).join(
      "\n",
    )
  }
${arms.join("\n")}
  esac
  [[ $cur == -* ]] && words=$flags files=
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    compgen -W "$words" -- "$cur"
    [[ -n $files ]] && compgen -f -- "$cur"
  )
}
complete -o filenames -F _davit davit
`;
}

function zsh(commands: readonly CoreCommand[]): string {
  const specsOf = (flag: Flag): string[] =>
    spellings(flag).map((spelling) => {
      const joint = !flag.value ? "" : flag.optional ? "=-" : spelling.startsWith("--") ? "=" : "+";
      const action = flag.choices ? `(${flag.choices.join(" ")})` : takesPath(flag) ? "_files" : " ";
      const value = flag.value ? `${flag.optional ? "::" : ":"}${flag.value}:${action}` : "";
      return quote(`${flag.repeats ? "*" : ""}${spelling}${joint}[${flag.help.replace(/[[\]:\\]/g, "\\$&")}]${value}`);
    });
  const arms = commands.map((command) => {
    const operand = command.choices ? `(${command.choices.join(" ")})` : takesFiles(command) ? "_files" : " ";
    const specs = [...flagsOf(command).flatMap(specsOf), quote(`*:argument:${operand}`)];
    return `    ${quote(command.name)})\n      _arguments -S \\\n        ${specs.join(" \\\n        ")} ;;`;
  });
  const lists = Array.from(menus(commands), ([at, menu]) => {
    const items = Array.from(menu, ([word, summary]) => quote(`${word}:${summary}`));
    return `    ${quote(at)})\n      menu=(\n        ${
      items.join("\n        ")
    }\n      )\n      _describe command menu ;;`;
  });
  return `#compdef davit
# In ~/.zshrc, after compinit: source <(davit completions zsh)
_davit() {
  local cmd= word last= menu
${findCommand(commands, '"${(@)words[2,CURRENT-1]}"')}
  case $cmd in
${[...lists, ...arms].join("\n")}
  esac
}
if [[ $funcstack[1] == _davit ]]; then _davit "$@"; else compdef _davit davit; fi
`;
}

function fish(commands: readonly CoreCommand[]): string {
  const text = (value: string): string => `'${value.replace(/['\\]/g, "\\$&")}'`;
  const rule = (at: string, rest: string): string => `complete -c davit -n "__davit_at '${at}'" ${rest}`;
  const { names, valued } = vocabularyOf(commands);
  const lists = [...menus(commands)].flatMap(([at, menu]) =>
    Array.from(menu, ([word, summary]) => rule(at, `-a ${word} -d ${text(summary)}`))
  );
  const rules = commands.flatMap((command) => [
    ...takesFiles(command) ? [rule(command.name, "-F")] : [],
    ...command.choices ? [rule(command.name, `-a ${text(command.choices.join(" "))}`)] : [],
    ...flagsOf(command).map((flag) => {
      const value = !takesWord(flag) ? "" : takesPath(flag) ? " -rF" : ` -xa ${text(flag.choices?.join(" ") ?? "")}`;
      return rule(
        command.name,
        `-l ${flag.name}${flag.short ? ` -s ${flag.short}` : ""}${value} -d ${text(flag.help)}`,
      );
    }),
  ]);
  return `# davit completions fish > ~/.config/fish/completions/davit.fish
function __davit_at
  set -l cmd
  set -l last
  for word in (commandline -opc)[2..-1]
    if not contains -- "$last" ${valued.join(" ")}
      contains -- (string join -- ' ' $cmd $word) ${names.map(text).join(" ")}; and set -a cmd $word
    end
    set last $word
  end
  test "$cmd" = "$argv[1]"
end
complete -c davit -f
${[...lists, ...rules].join("\n")}
`;
}
