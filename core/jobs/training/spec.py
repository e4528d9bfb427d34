"""The options and the steps of a job that trains a gensim model."""

import contextlib
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import msgspec

from ...errors import FullboreError
from ...limits import MAX_VECTOR_SIZE
from ...progress import reporting
from ...storage.atomic import name_fits, replacing, writing
from ..options import Hints, option
from ..spec import check_readable
from . import checkpointing
from .reading import CorpusJob, CorpusPaths, check_apart, corpus_paths

if TYPE_CHECKING:
    from ...training.evaluation_sets import EvaluationSets

# A trial is stopped after a second or two. This is more than a worker can read in several.
_TRIAL_WORDS_A_WORKER = 50_000_000
_TRIAL_MOST_EPOCHS = 200_000
# The longest name that gensim gives to a file beside a model.
_LONGEST_SUFFIX = ".wv.vectors_ngrams_lockf.npy"
_NOT_FOR_GENSIM = {
    *CorpusJob.__struct_fields__,
    *("corpus", "output", "engine", "checkpoints", "resume", "evaluate", "similarity_files", "analogy_files"),
}


def switch(help: str, **hints: Any) -> Hints:
    """An option that is 0 or 1, as gensim's are."""
    return option(help, metavar="0|1", at_least=0, at_most=1, **hints)


class TrainingJob(CorpusJob, frozen=True, kw_only=True):
    corpus: CorpusPaths
    output: Annotated[
        str | None,
        option(
            "Where to save the model.",
            main=True,
            path="output",
            unset="not saved",
            caution="The model will be discarded.",
        ),
    ] = None
    engine: Annotated[
        Literal["auto", "numba", "corpus-file", "iterable"],
        option(
            "numba is the fastest. The other two run gensim's code, and iterable as gensim does.",
            main=True,
            words={
                "auto": "Automatic",
                "numba": "Fullbore (numba)",
                "corpus-file": "gensim, corpus file",
                "iterable": "gensim, iterable",
            },
        ),
    ] = "auto"
    epochs: Annotated[int, option("Passes over the corpus.", main=True, at_least=1, at_most=10**9)] = 5

    evaluate: Annotated[
        bool,
        option("Score the words on WordSim-353, SimLex-999 and analogies.", label="Score the word vectors"),
    ] = False
    similarity_files: Annotated[
        tuple[str, ...],
        option(
            "Score on this file of two words and a rating a line.", flag="--similarity-file", path="input"
        ),
    ] = ()
    analogy_files: Annotated[
        tuple[str, ...],
        option("Score on this file of four words a line.", flag="--analogy-file", path="input"),
    ] = ()
    checkpoints: Annotated[
        bool, option("Keep a checkpoint, so that a stopped run can be resumed.", label="Keep checkpoints")
    ] = True
    resume: Annotated[
        bool, option("Go on from the checkpoint of a run that was stopped.", label="Resume from a checkpoint")
    ] = False

    vector_size: Annotated[int, option("Dimensions of each vector.", at_least=1, at_most=MAX_VECTOR_SIZE)] = (
        100
    )
    window: Annotated[int, option("Words of context on each side.", at_least=0, at_most=10**9)] = 5
    min_count: Annotated[int, option("Rarer words are left out.", at_least=0, label="Minimum word count")] = 5
    sample: Annotated[
        float, option("Commoner words are thinned out; 0 keeps all.", at_least=0, label="Downsampling")
    ] = 1e-3
    alpha: Annotated[float, option("The first learning rate.", above=0, label="Learning rate")] = 0.025
    min_alpha: Annotated[float, option("The last learning rate.", at_least=0, label="Last learning rate")] = (
        0.0001
    )
    negative: Annotated[
        int, option("Noise words for each prediction.", at_least=0, at_most=10**6, label="Negative samples")
    ] = 5
    ns_exponent: Annotated[
        float,
        option(
            "The power of its count by which a noise word is drawn.",
            at_least=-10,
            at_most=10,
            label="Sampling exponent",
        ),
    ] = 0.75
    hs: Annotated[int, switch("1 trains with hierarchical softmax.", label="Hierarchical softmax")] = 0
    cbow_mean: Annotated[
        int, switch("1 averages the context's vectors, and 0 sums them.", label="Average the context")
    ] = 1
    shrink_windows: Annotated[
        int, switch("1 draws each word's window at random, up to the full one.", label="Vary the window")
    ] = 1
    max_vocab_size: Annotated[
        int | None,
        option(
            "Prune rare words while counting, above this many.",
            at_least=1,
            unset="no limit",
            label="Most words while counting",
        ),
    ] = None
    max_final_vocab: Annotated[
        int | None,
        option(
            "Raise min_count until at most this many words stay.",
            at_least=1,
            unset="no limit",
            label="Most words kept",
        ),
    ] = None
    sorted_vocab: Annotated[int, switch("1 puts the commonest words first.", label="Sort words by count")] = 1
    batch_words: Annotated[
        int, option("The most words that a worker takes at a time.", at_least=1, label="Words in a batch")
    ] = 10_000
    seed: Annotated[int, option("The seed of the random numbers.", at_least=0, at_most=2**32 - 1)] = 1

    @classmethod
    def accept_inputs(cls, inputs: Sequence[Any], options: dict[str, Any]) -> Sequence[Any]:
        return corpus_paths(inputs, options)

    def check(self) -> None:
        from ...training import checkpoints, settings

        settings.check_objective(self.hs, self.negative)
        settings.check_window(self.window, has_tags=self.kind == "doc2vec")
        settings.check_rates(self.alpha, self.min_alpha)
        self.check_corpus(output=self.output)
        self._evaluation_sets()
        if self.output is not None:
            check_apart(
                self.output, [*map(Path, self.similarity_files + self.analogy_files)], "a set to score on"
            )
            if self.checkpoints:
                checkpoints.checked_path(checkpointing.beside(self.output))
        if self.resume:
            self.resumed()

    def resumed(self, folder: str | Path = ".") -> Self:
        if not self.checkpoints:
            raise FullboreError("A job without checkpoints cannot be resumed: run it again.", field="resume")
        if not checkpointing.has_checkpoint(*self._checkpoint_place(folder)):
            raise FullboreError(
                "There is no checkpoint to resume from: one is kept from the end of the first epoch until "
                "the job finishes.",
                field="resume",
            )
        return msgspec.structs.replace(self, resume=True)

    def for_trial(self, scratch: Path) -> Self:
        unscored = {"evaluate": False, "similarity_files": (), "analogy_files": ()}
        return msgspec.structs.replace(self, output=None, checkpoints=False, resume=False, **unscored)

    def execute(self, *, workers: int, scratch: Path) -> None:
        from ...training import evaluation, train
        from .saving import Saver

        self.check()
        sets, model = self._evaluation_sets(), self.new_model(self._parameters())
        reporting.phase("reading", unit="words")
        corpus = self.read_corpus(workers)
        if self.tag_columns and not hasattr(model, "dv"):
            reporting.note("Tag columns have no effect here: only Doc2Vec trains tags.", warning=True)
        epochs = self.epochs
        if reporting.is_trial():
            enough = math.ceil(_TRIAL_WORDS_A_WORKER * workers / corpus.total_words)
            epochs = max(epochs, min(enough, _TRIAL_MOST_EPOCHS))
        saves = self.output is not None and not reporting.is_trial()
        place = self._checkpoint_place(".")
        with checkpointing.checkpoint_path(*place) if self.checkpoints else contextlib.nullcontext() as path:
            result = train(
                model,
                corpus,
                engine=self.engine,
                workers=workers,
                epochs=epochs,
                callbacks=[Saver(Path(str(self.output)), self._save_output)] if saves else [],
                checkpoint=path,
                resume=self.resume,
            )
        reporting.phase("evaluating" if any(sets) else "saving")
        if any(sets):
            evaluation.report_quality(model.wv, sets, result.quality.scores)

    def new_model(self, parameters: dict[str, Any]) -> Any:
        """The untrained gensim model. `parameters` are this job's fields that bear gensim's names."""
        raise NotImplementedError

    def save(self, model: Any, path: Path) -> None:
        """gensim's own save, which keeps a small model in one file."""
        with writing(path), replacing(path) as draft:
            model.save(str(draft))

    def _save_output(self, model: Any, path: Path) -> None:
        if name_fits(os.path.realpath(path) + _LONGEST_SUFFIX):
            self.save(model, path)
            return
        with writing(path), replacing(path) as draft:
            model.save(str(draft), sep_limit=math.inf)
        reporting.note(
            "The output's name is too long for gensim to name arrays after it, so the model is saved as "
            "one file, which gensim cannot map.",
            warning=True,
        )

    def _parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__struct_fields__ if name not in _NOT_FOR_GENSIM}

    def _evaluation_sets(self) -> "EvaluationSets":
        from ...training.evaluation_sets import read_sets

        for field in ("similarity_files", "analogy_files"):
            for path in getattr(self, field):
                check_readable(path, field=field)
        return read_sets(
            shipped=self.evaluate, similarity_files=self.similarity_files, analogy_files=self.analogy_files
        )

    def _checkpoint_place(self, folder: str | Path) -> tuple[str | None, Any]:
        def whole(path: str) -> str:
            return os.path.join(os.path.realpath(folder), os.path.expanduser(path))

        key = [self.kind, [*map(whole, self.corpus)], self.engine, self._reading(), self._parameters()]
        return self.output and whole(self.output), key
