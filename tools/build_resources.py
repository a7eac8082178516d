"""Rebuilds the font, the lexicon and the stroke templates in resources/ from their upstream packages.

Requires fonttools, OpenCC and pypinyin from PyPI. docs/data.md lists the source of each argument.
"""

import argparse
import json
import math
import statistics
import zipfile
from collections import Counter, defaultdict
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont
from opencc import OpenCC
from pypinyin import pinyin

from hccr_desktop.datasets.casia import encode_pot_record
from hccr_desktop.datasets.samples import Trajectory
from hccr_desktop.resources import RESOURCE_DIRECTORY
from hccr_desktop.storage.paths import FONT_PATH, TEMPLATES_PATH
from hccr_desktop.text.charsets import SYMBOLS, load_charset

HANZI = sorted(load_charset("extended") - set(SYMBOLS))
_SIMPLIFIED_CHINESE_FACE = 2
_MAX_BIGRAMS_PER_CHARACTER = 24
_PSEUDOCOUNT = 20  # Additive smoothing: personal names use characters that are rare in a word dictionary.


def build_font(collection: Path) -> None:
    blocks = ((0x20, 0x17F), (0x1CD, 0x1DC), (0x2010, 0x2027), (0x2190, 0x2193), (0x3000, 0x3011), (0xFF01, 0xFF5E))
    subsetter = subset.Subsetter(subset.Options(layout_features=[], name_IDs=["*"], hinting=False))
    code_points = [code for first, last in blocks for code in range(first, last + 1)]
    subsetter.populate(unicodes=[*code_points, *map(ord, HANZI)])
    font = TTFont(collection, fontNumber=_SIMPLIFIED_CHINESE_FACE)
    subsetter.subset(font)
    font.save(FONT_PATH)


def build_lexicon(jieba_dictionary: Path) -> None:
    bigram_charset = load_charset("gb2312")
    unigram_counts: Counter[str] = Counter()
    traditional_counts: Counter[str] = Counter()
    converters = OpenCC("s2tw"), OpenCC("s2hk")
    bigram_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for line in jieba_dictionary.read_text(encoding="utf-8").splitlines():
        word, count = line.split()[:2]
        for forms in zip(*(converter.convert(word) for converter in converters), strict=True):
            traditional_counts.update(dict.fromkeys(forms, int(count)))
        for first, second in zip(word, word[1:] + " ", strict=True):
            unigram_counts[first] += int(count)
            if first in bigram_charset and second in bigram_charset:
                bigram_counts[first][second] += int(count)
    total_count = unigram_counts.total()
    median_count = statistics.median(unigram_counts[char] for char in load_charset("level1"))
    lexicon = {
        "log_frequency": {
            script: {
                char: round(math.log((counts[char] + _PSEUDOCOUNT) / median_count), 1)
                for char in sorted(HANZI, key=counts.__getitem__, reverse=True)
            }
            for script, counts in (("simplified", unigram_counts), ("traditional", traditional_counts))
        },
        # For each character, the most frequent next characters first, with the ratio P(second | first) / P(second).
        "followers": {
            first: {
                second: round(count / unigram_counts[first] / (unigram_counts[second] / total_count))
                for second, count in next_counts.most_common(_MAX_BIGRAMS_PER_CHARACTER)
            }
            for first, next_counts in sorted(bigram_counts.items())
        },
        "pinyin": {char: pinyin(char)[0][0] for char in HANZI},
    }
    text = json.dumps(lexicon, ensure_ascii=False, separators=(",", ":"))
    (RESOURCE_DIRECTORY / "lexicon" / "lexicon.json").write_text(text + "\n", encoding="utf-8")


def build_templates(hanzi_writer_data: Path) -> None:
    records = []
    for path in filter(Path.exists, (hanzi_writer_data / f"{char}.json" for char in HANZI)):
        char, medians = path.stem, json.loads(path.read_bytes())["medians"]
        records.append(
            encode_pot_record(char, Trajectory.from_strokes([[(x, -y) for x, y in line] for line in medians], side=127))
        )
    with zipfile.ZipFile(TEMPLATES_PATH, "w") as archive:
        archive.writestr(zipfile.ZipInfo("medians.pot"), b"".join(records), zipfile.ZIP_BZIP2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("noto_sans_cjk_regular_ttc", "jieba_dict_txt", "hanzi_writer_data_directory"):
        parser.add_argument(name, type=Path)
    font_file, dictionary, medians_directory = vars(parser.parse_args()).values()
    build_font(font_file)
    build_lexicon(dictionary)
    build_templates(medians_directory)
