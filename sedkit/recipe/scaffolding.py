"""Making a recipe's folder: a copy of a shipped recipe, or the template fitted to the user's data."""

import logging
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from sedkit.core.errors import InputError, suggestion
from sedkit.io.config import load_config
from sedkit.io.files import read_text, shipped_folder, write_text

logger = logging.getLogger(__name__)

TEMPLATE = "template"
CONFIG = Path("conf/default.yaml")
SHIPPED_FILES = ("*.sh", "*.md", "conf/[!.]*", "local/*.py")  # not what running it has left there
BASE = re.compile(r"^base: *(\S+)", re.MULTILINE)


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A folder to fill, whose files reach `target` only if the block ends without an error."""
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError.at(target, None, "this exists already; name a new or empty folder")
    parent = next(folder for folder in (target, *target.absolute().parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".sedkit-new.", dir=parent) as work:
        yield Path(work)
        target.mkdir(parents=True, exist_ok=True)  # not renamed, as the user may be standing in it
        for path in list(Path(work).iterdir()):
            path.rename(target / path.name)


def copy_recipe(name: str, folder: Path) -> None:
    recipes = shipped_folder("egs")
    names = sorted(path.parent.name for path in recipes.glob("*/run.sh"))
    if name not in names:
        hint = suggestion(name, names) or f"; there are {', '.join(names)}"
        raise InputError(f"there is no recipe '{name}'{hint}")
    for source in (path for pattern in SHIPPED_FILES for path in (recipes / name).glob(pattern)):
        copy = folder / source.relative_to(recipes / name)
        copy.parent.mkdir(exist_ok=True)
        if source.suffix == ".yaml":
            copy_config(source, copy, recipes / name)
        else:
            shutil.copyfile(source, copy)  # without the mode, as an install may be read-only
    script = folder / "run.sh"
    script.chmod(script.stat().st_mode | (script.stat().st_mode & 0o444) >> 2)


def copy_config(source: Path, copy: Path, recipe: Path) -> None:
    """A base in another recipe comes along, so that the copy works anywhere and no upgrade changes it."""

    def local(line: re.Match[str]) -> str:
        base = (source.parent / line[1]).resolve()
        if base.is_relative_to(recipe.resolve()):
            return f"base: {base.name}"
        taken = (recipe / "conf" / base.name).exists()
        name = f"{base.parent.parent.name}_{base.name}" if taken else base.name
        copy_config(base, copy.with_name(name), recipe)
        return f"base: {name}"

    write_text(copy, BASE.sub(local, read_text(source)))


def fit_template(folder: Path, audio: Path, labels: Mapping[str, Sequence[Path]]) -> None:
    """Link the data into a copy of the template, hold out what is needed, and write the settings."""
    from sedkit.recipe import own_corpus  # these need NumPy, which --from and --help do not
    from sedkit.recipe.choosing import chosen_settings, format_choices
    from sedkit.recipe.holding_out import choose_split, write_split

    corpus = folder / "corpus"
    link(corpus / own_corpus.AUDIO, audio)
    for name, sources in labels.items():
        for number, source in enumerate(sources, 1):
            link(corpus / name / f"{number}-{source.resolve().name}", source)
    own = own_corpus.OwnLabels(corpus)
    labelled = [clip for clip in own.sets["train"] if clip.labels.level]
    split = choose_split(labelled, [name for name in own_corpus.SETS[1:] if not own.sets[name]])
    write_split(corpus / own_corpus.SPLIT, split)
    sets = own.corpus(split, unlabelled=True).sets
    for name, clips in sets.items():
        held = Counter(kind for (kind, _), place in split.items() if place == name)
        levels = Counter(clip.labels.level or "no labels" for clip in clips)
        how = "".join(f"; {kind}s held out: {count}" for kind, count in held.items())
        logger.info(
            "%s: %s%s", name, ", ".join(f"{n} clips with {level}" for level, n in levels.items()), how
        )
    choices = format_choices(chosen_settings(sets["train"], sets["dev"]))
    write_text(folder / CONFIG, read_text(folder / CONFIG) + choices)
    load_config(folder / CONFIG)
    logger.info("%s", choices)


def link(path: Path, target: Path) -> None:
    target.stat()  # names it if it is missing
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target.resolve())
