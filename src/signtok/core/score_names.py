"""What each score is called."""

SCORE_NAMES = {
    **{f"bleu{order}": f"BLEU-{order}" for order in range(1, 5)},
    **{"rouge_l": "ROUGE-L", "chrf": "chrF", "wer": "WER", "cer": "CER", "exact": "Exact"},
    **{"gloss_wer": "Gloss WER", "top1": "Top-1", "top5": "Top-5"},
}
