"""Writes references.npz with `transformers`. It needs torch and scikit-image; Resight is not imported."""

from pathlib import Path

import numpy as np
import skimage.data

REFERENCES = Path(__file__).with_name("references.npz")
WORDS = "A cat with green eyes"


def cat(rows, columns):
    return skimage.data.chelsea()[40 : 40 + rows, 110 : 110 + columns]


def main():
    import torch
    from transformers import AutoModel, AutoTokenizer

    def tensor(pixels, mean, deviation):
        return torch.tensor((pixels / 255 - mean) / deviation, dtype=torch.float32).permute(2, 0, 1)[None]

    torch.set_grad_enabled(False)
    dinov2 = AutoModel.from_pretrained("facebook/dinov2-small")
    tokens = dinov2(tensor(cat(154, 210), (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))).last_hidden_state[0]
    name = "google/siglip2-base-patch16-224"
    siglip = AutoModel.from_pretrained(name)
    ids = AutoTokenizer.from_pretrained(name)([WORDS.lower()], padding="max_length", max_length=64).input_ids
    vectors = {
        "dinov2": tokens[0],
        "dinov2_patch": tokens[1:].reshape(11, 15, -1)[3, 9],
        "siglip": siglip.vision_model(tensor(cat(224, 224), 0.5, 0.5)).pooler_output[0],
        "siglip_text": siglip.text_model(torch.tensor(ids)).pooler_output[0],
    }
    np.savez(REFERENCES, **{key: vector.half().numpy() for key, vector in vectors.items()})


if __name__ == "__main__":
    main()
