"""The model card: what a model does, what it learned from, and how it scored."""

from collections.abc import Sequence

from xlam.mining.config import MEMBERS, Config, Corpus, Run
from xlam.text.markdown import plain

CARD = "README.md"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _corpus(role: str, corpus: Corpus) -> list[str]:
    counts = [
        ", ".join(f"{plain(label)} {number:,}" for label, number in found.items())
        for found in (corpus.spans, corpus.relations)
    ]
    return [role, plain(corpus.name), plain(", ".join(corpus.languages)), f"{corpus.documents:,}", *counts]


def _run(run: Run) -> str:
    rows = [
        [f"**{epoch}**" if epoch == run.best else str(epoch), *(f"{value:.3f}" for value in scores.values())]
        for epoch, scores in enumerate(run.epochs, 1)
    ]
    return f"### {run.name}{'' if run.kept else ' (not kept)'}\n\n" + _table(["epoch", *run.epochs[0]], rows)


def model_card(config: Config) -> str:
    settings = config.settings
    corpora = [_corpus("train", corpus) for corpus in config.corpora]
    corpora += [_corpus("dev", config.dev)] if config.dev else []
    facts = [
        f"- Encoder: {plain(settings.encoder)}, whose licence also covers these weights.",
        f"- Spans: {plain(', '.join(config.labels)) if settings.spans else 'must be given'}.",
        f"- Relations: {plain(', '.join(config.relations)) or 'not predicted'}.",
        f"- Seed {config.seed}. `xlam.json` has every setting.",
    ]
    if config.int8_cost is not None:
        verdict = "uses it" if config.int8 else "does not use it"
        facts.append(
            f"- The int8 encoder changed F1 by {-100 * config.int8_cost:+.2f} points, so a CPU {verdict}."
        )
    is_scored = any(len(run.epochs[0]) > 1 for run in config.runs)
    parts = [
        f"# An xlam model, preset `{config.preset}`",
        _usage(config),
        "\n".join(facts),
        "## Data",
        _table(["use", "corpus", "languages", "documents", "spans", "relations"], corpora),
        "## Scores",
        "The epoch in bold was kept. F1 is exact, midway between micro and macro, with relations on gold "
        "spans. The same text chose the epoch, so use `xlam eval` on a test set for figures to report."
        if is_scored
        else "No text was held out, so the last epoch was kept and there is no score. `xlam eval` gives one.",
        *map(_run, config.runs),
    ]
    return "\n\n".join(parts) + "\n"


def combined_card(members: Sequence[Config]) -> str:
    links = (
        f"{number}. [{plain(config.settings.encoder)}]({MEMBERS}/{number}/{CARD})"
        for number, config in enumerate(members, 1)
    )
    parts = [
        f"# {len(members)} xlam models, combined",
        _usage(members[0]),
        "It answers by the mean of their scores. Each has its own card, with its data and its encoder.",
        "\n".join(links),
    ]
    return "\n\n".join(parts) + "\n"


def _usage(config: Config) -> str:
    options = "" if config.settings.spans else " --gold-spans"
    return f"    xlam predict THIS_FOLDER INPUT -o OUT.jsonl{options}"
