"""`handshape train` beside a plain torchvision loop, with the same network, batch and kinds of augmentation.

python benchmarks/handshape_speed.py SET
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import timm
import torch
from measure import machine
from PIL import Image
from torch.utils.data import DataLoader, Dataset, WeightedRandomSampler
from torchvision import transforms

import signtok
from signtok.corpora.images import read_images
from signtok.handshape.sets import class_names, class_numbers

BATCH = 32


class Hands(Dataset):
    def __init__(self, images, size):
        self.images, self.labels = images, torch.from_numpy(class_numbers(images, class_names(images)))
        self.transform = transforms.Compose(
            [
                transforms.Resize((size, size)),
                transforms.RandomAffine(
                    25, (0.1, 0.1), (0.8, 1.25), 10, transforms.InterpolationMode.BILINEAR
                ),
                transforms.RandomHorizontalFlip(0.3),
                transforms.ColorJitter(0.4, 0.4, 0.5, 0.05),
                transforms.ToTensor(),
                transforms.Normalize(0.45, 0.225),
            ]
        )

    def __getitem__(self, index):
        return self.transform(Image.open(self.images[index].path).convert("RGB")), self.labels[index]


def plain_loop(images, backbone, size, steps, workers):
    """Images a second, after the first step."""
    hands = Hands(images, size)
    sampler = WeightedRandomSampler(1 / hands.labels.bincount()[hands.labels], (steps + 1) * BATCH)
    network = timm.create_model(backbone, pretrained=True, num_classes=int(hands.labels.max()) + 1)
    optimizer, clock = torch.optim.Adam(network.parameters(), 3e-4), []
    for pictures, labels in DataLoader(hands, BATCH, sampler=sampler, num_workers=workers):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(pictures), labels).backward()
        optimizer.step()
        clock.append(time.perf_counter())
    return steps * BATCH / (clock[-1] - clock[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--backbone", default="resnet18")
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--steps", type=int, default=60)
    args = parser.parse_args()

    logging.getLogger("signtok").setLevel(logging.WARNING)
    images = read_images(args.set)
    theirs = max(plain_loop(images, args.backbone, args.size, args.steps // 4, workers) for workers in (0, 1))
    print(f"{machine()}; {args.backbone} at {args.size}. The plain loop: {theirs:.0f} images a second")
    for precision in ("auto", "float32"):
        settings = {
            "backbone": args.backbone,
            "size": args.size,
            "training": {"steps": args.steps, "precision": precision},
        }
        with tempfile.TemporaryDirectory() as scratch:
            ours = signtok.handshape_train(args.set, scratch, settings=settings)["images_a_second"]
        print(f"signtok, precision {precision}: {ours:.0f} images a second, {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()
