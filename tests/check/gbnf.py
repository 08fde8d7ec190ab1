"""Recognises text by a GBNF grammar that has no left recursion."""

import functools
import re

TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|\{\d+,\d+\}|[\w-]+|\S')
REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


def read_choice(tokens):
    alternatives = [[]]
    while tokens and (token := tokens.pop(0)) != ")":
        sequence = alternatives[-1]
        if token == "|":
            alternatives.append([])
        elif token == "(":
            sequence.append(read_choice(tokens))
        elif token in REPEATS or token[0] == "{":
            counts = REPEATS.get(token) or tuple(map(int, token[1:-1].split(",")))
            sequence.append(("repeat", sequence.pop(), *counts))
        elif token[0] == '"':
            sequence.append(("match", re.compile(re.escape(token[1:-1].encode().decode("unicode_escape")))))
        else:
            sequence.append(("match", re.compile(token)) if token[0] == "[" else ("rule", token))
    return ("choice", alternatives)


def accepts(grammar, text):
    lines = (line.split(" ::= ") for line in grammar.splitlines())
    rules = {name: read_choice(TOKEN.findall(body)) for name, body in lines}

    @functools.cache
    def rule_ends(name, start):
        return ends(rules[name], {start})

    def ends(node, starts):
        """Every place where `node` can end, from any of `starts`."""
        found = set()
        match node:
            case ("match", pattern):
                found = {match.end() for start in starts if (match := pattern.match(text, start))}
            case ("rule", name):
                found = {end for start in starts for end in rule_ends(name, start)}
            case ("choice", alternatives):
                for sequence in alternatives:
                    found |= functools.reduce(lambda at, part: at and ends(part, at), sequence, starts)
            case ("repeat", part, least, most):
                count = 0
                while starts and (most is None or count <= most):
                    found |= starts if count >= least else set()
                    starts, count = ends(part, starts) - found, count + 1
        return found

    return len(text) in rule_ends("root", 0)
