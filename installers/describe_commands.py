"""Writes the man page and the shell completions from what `tidemark COMMAND --help` says. Usage: TIDEMARK."""
import dataclasses
import gzip
import pathlib
import re
import subprocess
import sys


@dataclasses.dataclass
class Option:
    names: list[str]
    value: str
    text: str


@dataclasses.dataclass
class Command:
    name: str
    summary: str
    usage: str
    options: list[Option]


def ask(*arguments: str) -> str:
    return subprocess.check_output([sys.argv[1], *arguments], text=True)


def describe(name: str, summary: str) -> Command:
    text = re.sub(r"\n {10,}", "  ", ask(name, "--help"))
    rows = re.findall(r"^  (-\S+) ?(\S*) +(.*)$", text, re.MULTILINE)
    options = [Option(names.split(","), value, words) for names, value, words in rows]
    return Command(name, summary, text.splitlines()[0].removeprefix("Usage: "), options)


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def man_page(commands: list[Command], version: str) -> str:
    lines = [f'.TH TIDEMARK 1 "" "Tidemark {version}"', ".SH NAME",
             "tidemark, tidemark-gui \\- record a program's memory and say what it did", ".SH SYNOPSIS",
             "tidemark [FILE...]", ".br", "tidemark COMMAND [OPTIONS]", ".SH DESCRIPTION",
             "Without a command it opens the window, in which two files are compared.",
             "Times are written 0.1, 250ms or 2m, sizes 100MiB or 2G, and rates 5MiB/h.", ".SH COMMANDS"]
    for command in commands:
        lines += [f".SS {command.name}", roff(command.summary + "."), ".PP", roff(command.usage)]
        for option in command.options[1:]:
            lines += [".TP", f"\\fB{roff(', '.join(option.names))}\\fR {roff(option.value)}", roff(option.text)]
    lines += [".SH EXIT STATUS", "run exits with its command's status, or 125, 126 or 127 as env does.",
              "check exits with 1 over budget. Any other failure exits with 2."]
    return "\n".join(lines) + "\n"


def bash_completion(commands: list[Command]) -> str:
    cases = "".join(f'    {c.name}) words="{" ".join(n for o in c.options for n in o.names)}" ;;\n' for c in commands)
    return f"""# shellcheck shell=bash
_tidemark() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} words=
    case ${{COMP_WORDS[1]}} in
{cases}    esac
    [[ $word == -* ]] || words=
    ((COMP_CWORD > 1)) || words="{" ".join(command.name for command in commands)} --help --version"
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _tidemark tidemark
"""


def zsh_completion(commands: list[Command]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[][':]", "", text)

    lines = ["#compdef tidemark", "if (( CURRENT == 2 )); then", "    local -a known=("]
    lines += [f"        '{command.name}:{plain(command.summary)}'" for command in commands]
    lines += ["    )", "    _describe command known", "    _files", "    return", "fi", "shift words",
              "(( CURRENT-- ))", "case $words[1] in"]
    for command in commands:
        specs = [f"'{name}[{plain(option.text)}]" + (f":{plain(option.value)}:_files'" if option.value else "'")
                 for option in command.options for name in option.names]
        lines.append(f"{command.name}) _arguments -S {' '.join(specs)} '*:file:_files' ;;")
    return "\n".join([*lines, "*) _files ;;", "esac"]) + "\n"


def main() -> None:
    version = ask("--version").split()[1]
    commands = [describe(*row) for row in re.findall(r"^  ([a-z]+) +(.*)$", ask("--help"), re.MULTILINE)]
    changelog = (f"tidemark ({version}) unstable; urgency=medium\n\n  * Release {version}.\n\n"
                 " -- The Tidemark project <tidemark@packages.invalid>  Fri, 25 Dec 2026 00:00:00 +0000\n")
    for name, text in ("tidemark.1.gz", man_page(commands, version)), ("changelog.gz", changelog):
        pathlib.Path(name).write_bytes(gzip.compress(text.encode(), mtime=0))
    pathlib.Path("tidemark.bash").write_text(bash_completion(commands))
    pathlib.Path("_tidemark").write_text(zsh_completion(commands))


main()
