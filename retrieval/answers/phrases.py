"""What an answer says in its own words, in the question's language."""

import re
from dataclasses import dataclass

HAN = re.compile(r"[\u4e00-\u9fff]")
KANA = re.compile(r"[\u3040-\u30ff]")


@dataclass(frozen=True)
class Phrases:
    language: str
    not_found: str
    ask_in_full: str
    quoted: str
    page: str
    closing_request: str


ENGLISH = Phrases(
    language="en",
    not_found="Nothing relevant to this question was found in the documents.",
    ask_in_full="This question finds nothing by itself. If it follows on from an earlier one, ask "
    "it in full.",
    quoted="No model wrote this answer. These are the best passages, quoted from the documents:",
    page="page {}",
    closing_request="Answer in the language of this question, and cite sources as [n].",
)
CHINESE = Phrases(
    language="zh",
    not_found="没有在文档中找到与这个问题相关的内容。",
    ask_in_full="单凭这个问题没有找到相关内容。如果这是对前一个问题的追问，请把问题写完整。",
    quoted="本回答未经模型生成。以下是从文档中摘录的最相关原文：",
    page="第 {} 页",
    closing_request="请用中文回答，并以 [n] 标注来源。",
)


def phrases_for(question: str) -> Phrases:
    return CHINESE if HAN.search(question) and not KANA.search(question) else ENGLISH
