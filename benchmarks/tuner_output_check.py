"""The tuner's check of the output, on ten scripts with a planted fault and on ten sound ones.

The scripts are in commands/faulty and commands/sound, and none has a worker flag. A fault is caught if the
sweep reports wrong data and recommends one worker. The sound scripts include random and chatty ones.
Needs joblib and tqdm.
"""

import os
import sys
import tempfile
from pathlib import Path

from measuring import Targets

from fullbore.core import job, tune
from fullbore.core.results.result import SweepResult, has_wrong_data

SCRIPTS = Path(__file__).with_name("commands")


def tuned(folder: str) -> list[SweepResult]:
    results = []
    for script in sorted((SCRIPTS / folder).glob("*.py")):
        if sys.argv[1:] and script.stem not in sys.argv:
            continue
        result = tune(job("command", sys.executable, str(script), "{scratch}", stacks=False), workers=[1, 2])
        if result.error:
            sys.exit(f"{script.name}: {result.error}")
        where = result.first_difference.describe() if result.first_difference else result.output_note
        print(f"{script.stem}: {result.output_check} after {len(result.trials)} trials. {where}", flush=True)
        results.append(result)
    return results


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as home:
        os.environ["FULLBORE_HOME"] = home
        faulty, sound = tuned("faulty"), tuned("sound")
    caught = sum(has_wrong_data(result) and result.recommended_workers == 1 for result in faulty)
    targets.at_least(f"Faults caught, of {len(faulty)}", caught, len(faulty), "")
    accused = sum(has_wrong_data(result) or result.output_check == "differs" for result in sound)
    targets.at_most(f"Sound scripts accused, of {len(sound)}", accused, 0, "")
    targets.at_most("Sound scripts left unchecked", sum(r.output_check == "unchecked" for r in sound), 0, "")
    targets.finish()


if __name__ == "__main__":
    main()
