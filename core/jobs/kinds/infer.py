"""The `infer` job: a Doc2Vec model's vector for each document of a corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from ...errors import FullboreError
from ...progress import reporting
from ..options import option
from ..spec import check_readable
from ..training import CorpusJob, CorpusPaths, check_apart, corpus_paths


class InferJob(CorpusJob, frozen=True, kw_only=True, tag="infer"):
    """Infer a Doc2Vec model's vector for each document of a corpus.

    The output is a numpy array of float32, with a row for each document, in order. The model is not changed.
    """

    title = "Infer document vectors"

    model: Annotated[
        str, option("A Doc2Vec model, as gensim saves it.", main=True, positional=True, path="input")
    ]
    corpus: CorpusPaths
    output: Annotated[str, option("The .npy file to write.", main=True, path="output")]
    epochs: Annotated[
        int | None, option("Passes over each document.", at_least=1, at_most=10**9, unset="the model's")
    ] = None
    seed: Annotated[int, option("The seed of the random numbers.", at_least=0, at_most=2**32 - 1)] = 0

    @classmethod
    def accept_inputs(cls, inputs: Sequence[Any], options: dict[str, Any]) -> Sequence[Any]:
        first = 0 if "model" in options else 1
        return [*inputs[:first], *corpus_paths(inputs[first:], options)]

    def check(self) -> None:
        from ...vectors.detection import Format, detect_format
        from ...vectors.sidecars import files_of_save

        check_readable(self.model, field="model")
        if (found := detect_format(Path(self.model))) != Format.GENSIM:
            raise FullboreError(f"{self.model} is not a Doc2Vec model: its format is {found}.", field="model")
        self.check_corpus(output=self.output)
        check_apart(self.output, files_of_save(Path(self.model)), "part of the model")

    def for_trial(self, scratch: Path) -> Self:
        return msgspec.structs.replace(self, output=str(scratch / "vectors.npy"))

    def execute(self, *, workers: int, scratch: Path) -> None:
        from ...training import infer
        from ...vectors.gensim_loading import load_gensim
        from ..training.saving import array_file

        self.check()
        reporting.phase("reading", unit="words")
        model = load_gensim(self.model, workers=workers, scratch=scratch)
        if not hasattr(model, "dv"):
            raise FullboreError(
                f"{self.model} holds a {type(model).__name__}, and only a Doc2Vec model can infer.",
                field="model",
            )
        if self.tag_columns:
            reporting.note("Tag columns have no effect here: rows are in the corpus's order.", warning=True)
        corpus = self.read_corpus(workers)
        with array_file(Path(self.output), (len(corpus), model.vector_size)) as vectors:
            infer(model, corpus, workers=workers, epochs=self.epochs, seed=self.seed, out=vectors)
            reporting.phase("saving")
        reporting.details(documents=len(corpus), output=str(Path(self.output).absolute()))
