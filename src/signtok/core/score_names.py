"""What each score, and each way of scoring, is called."""

from typing import Literal

Convention = Literal["standard", "nslt", "signjoey"]

SCORE_NAMES = {
    **{f"bleu{order}": f"BLEU-{order}" for order in range(1, 5)},
    **{"rouge_l": "ROUGE-L", "chrf": "chrF", "wer": "WER", "cer": "CER", "exact": "Exact"},
    **{"gloss_wer": "Gloss WER", "top1": "Top-1", "top5": "Top-5"},
}
