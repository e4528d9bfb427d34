"""Makes the quantised models in this folder, and fastText's own answers for them. It needs `fasttext`."""

import json
import random
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
NGRAMS = "-minn 2 -maxn 4 -bucket 300"
# The settings for training, and those for quantising.
MODELS = {
    "whole": (NGRAMS, ""),
    "pruned": (NGRAMS, "-cutoff 270 -qnorm -qout -dsub 3"),
    "words-only": ("-wordNgrams 2 -bucket 300", "-cutoff 270 -qnorm"),
}
UNKNOWN = ["unheard", "naïve", "京都", "q"]


def fasttext(command: str, text: str = "") -> str:
    return subprocess.run(
        ["fasttext", *command.split()], input=text, capture_output=True, encoding="utf-8", check=True
    ).stdout


def main() -> None:
    choose = random.Random(0).choices
    words = sorted({"".join(choose("abcdé東", k=2 + n % 5)) for n in range(40)})
    lines = [f"__label__{n % 256} {' '.join(choose(words, k=6))}\n" for n in range(512)]  # -qout needs 256
    answers = {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "text").write_text("".join(lines), "utf-8")
        files = f"-input {folder}/text -output {folder}/model"
        for name, (training, quantising) in MODELS.items():
            fasttext(f"supervised {files} -dim 5 -thread 1 -lr 1 {training}")
            fasttext(f"quantize {files} {quantising}")
            path = HERE / f"{name}.ftz"
            path.write_bytes(Path(folder, "model.ftz").read_bytes())
            printed = fasttext(f"print-word-vectors {path}", " ".join(["</s>", *words, *UNKNOWN]))
            answers[name] = {word: " ".join(rest) for word, *rest in map(str.split, printed.splitlines())}
    (HERE / "answers.json").write_text(json.dumps(answers, ensure_ascii=False, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
