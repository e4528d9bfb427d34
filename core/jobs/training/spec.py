"""The options and the steps of a job that trains a gensim model."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec

from ...errors import FullboreError
from ...progress import reporting
from ...storage.atomic import check_writable, replacing
from ..options import Hints, option
from ..spec import JobSpec

# A trial is stopped after a second or two. This is more than a worker can read in several.
_TRIAL_WORDS_A_WORKER = 50_000_000
_TRIAL_MOST_EPOCHS = 200_000
_NOT_FOR_GENSIM = {
    *JobSpec.__struct_fields__,
    *("corpus", "output", "engine", "text_column", "tag_columns", "encoding"),
}

# Corpora that `job()` staged. Holding them keeps them in the cache until their jobs have started.
_staged: dict[Path, Any] = {}


def switch(help: str) -> Hints:
    """An option that is 0 or 1, as gensim's are."""
    return option(help, metavar="0|1", at_least=0, at_most=1)


class TrainingJob(JobSpec, frozen=True, kw_only=True):
    corpus: Annotated[
        tuple[str, ...],
        option(
            "Files, folders or globs: text with one document a line, CSV, TSV, JSON Lines or parquet.",
            main=True,
            positional=True,
            path="input",
        ),
    ]
    output: Annotated[
        str | None, option("Where to save the model.", main=True, path="output", unset="not saved")
    ] = None
    engine: Annotated[
        Literal["auto", "corpus-file", "iterable"],
        option("corpus-file uses every core, and iterable is gensim's classic mode.", main=True),
    ] = "auto"
    epochs: Annotated[int, option("Passes over the corpus.", main=True, at_least=1, at_most=10**9)] = 5

    text_column: Annotated[
        str | None, option("The column of a table that holds the text.", metavar="NAME", unset="text")
    ] = None
    tag_columns: Annotated[
        tuple[str, ...], option("A column of Doc2Vec tags. Repeatable.", flag="--tag-column", metavar="NAME")
    ] = ()
    encoding: Annotated[
        str | None, option("The files' encoding. utf-8+cp1252 mends stray bytes.", unset="detected")
    ] = None

    vector_size: Annotated[int, option("Dimensions of each vector.", at_least=1, at_most=10**6)] = 100
    window: Annotated[int, option("Words of context on each side.", at_least=1, at_most=10**9)] = 5
    min_count: Annotated[int, option("Rarer words are left out.", at_least=0)] = 5
    sample: Annotated[float, option("Commoner words are thinned out; 0 keeps all.", at_least=0)] = 1e-3
    alpha: Annotated[float, option("The first learning rate.", above=0)] = 0.025
    min_alpha: Annotated[float, option("The last learning rate.", at_least=0)] = 0.0001
    negative: Annotated[int, option("Noise words for each prediction.", at_least=0, at_most=10**6)] = 5
    ns_exponent: Annotated[
        float, option("The power of its count by which a noise word is drawn.", at_least=-10, at_most=10)
    ] = 0.75
    hs: Annotated[int, switch("1 trains with hierarchical softmax.")] = 0
    cbow_mean: Annotated[int, switch("1 averages the context's vectors, and 0 sums them.")] = 1
    shrink_windows: Annotated[int, switch("1 draws each word's window at random, up to the full one.")] = 1
    max_vocab_size: Annotated[
        int | None, option("Prune rare words while counting, above this many.", at_least=1, unset="no limit")
    ] = None
    max_final_vocab: Annotated[
        int | None,
        option("Raise min_count until at most this many words stay.", at_least=1, unset="no limit"),
    ] = None
    sorted_vocab: Annotated[int, switch("1 puts the commonest words first.")] = 1
    batch_words: Annotated[int, option("The most words that a worker takes at a time.", at_least=1)] = 10_000
    seed: Annotated[int, option("The seed of the random numbers.", at_least=0, at_most=2**32 - 1)] = 1

    @classmethod
    def accept_inputs(cls, inputs: Sequence[Any], options: dict[str, Any]) -> Sequence[Any]:
        if not inputs and options.get("corpus") is not None:
            inputs = [options.pop("corpus")]
        if len(inputs) != 1 or isinstance(inputs[0], str | os.PathLike):
            return inputs
        from ...corpus import Corpus, sources

        corpus = inputs[0]
        if not isinstance(corpus, Corpus):
            are_paths, items = sources.peek(corpus)
            if are_paths:
                return list(items)
            corpus = Corpus(items)
        _staged[corpus.shared_path()] = corpus
        return [corpus.shared_path()]

    def check(self) -> None:
        from ...corpus import check_files
        from ...training import settings

        settings.check_objective(self.hs, self.negative)
        settings.check_rates(self.alpha, self.min_alpha)
        files = check_files(
            self.corpus, text_column=self.text_column, tag_columns=self.tag_columns, encoding=self.encoding
        )
        if self.output is not None:
            check_writable(Path(self.output), field="output")
            if os.path.exists(self.output) and any(file.samefile(self.output) for file in files):
                raise FullboreError(f"The output {self.output} is part of the corpus.", field="output")

    def for_trial(self, scratch: Path) -> Self:
        return msgspec.structs.replace(self, output=None)

    def execute(self, *, workers: int, scratch: Path) -> None:
        from ...corpus import Corpus
        from ...training import train

        self.check()
        fields = msgspec.structs.asdict(self)
        model = self.new_model({name: fields[name] for name in fields.keys() - _NOT_FOR_GENSIM})
        reporting.phase("reading", unit="words")
        corpus = Corpus(
            self.corpus, text_column=self.text_column, tag_columns=self.tag_columns, encoding=self.encoding
        )
        if self.tag_columns and not hasattr(model, "dv"):
            reporting.note("Tag columns have no effect here: only Doc2Vec trains tags.", warning=True)
        epochs = self.epochs
        if reporting.is_trial():
            enough = math.ceil(_TRIAL_WORDS_A_WORKER * workers / corpus.total_words)
            epochs = max(epochs, min(enough, _TRIAL_MOST_EPOCHS))
        train(model, corpus, engine=self.engine, workers=workers, epochs=epochs)
        if self.output is not None and not reporting.is_trial():
            reporting.phase("saving")
            self.save(model, Path(self.output))
            reporting.details(output=os.path.abspath(self.output))

    def new_model(self, parameters: dict[str, Any]) -> Any:
        """The untrained gensim model. `parameters` are this job's fields that bear gensim's names."""
        raise NotImplementedError

    def save(self, model: Any, path: Path) -> None:
        """gensim's own save, which keeps a small model in one file."""
        from ...vectors.gensim_saving import writing

        with writing(path), replacing(path) as draft:
            model.save(str(draft))
