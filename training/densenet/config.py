"""The arguments of the network and of its training, which the module and the estimators share."""

from dataclasses import KW_ONLY, dataclass, fields
from numbers import Real
from os import PathLike
from typing import Any, Literal

from sdp.constraints import (
    BOOLEAN,
    FRACTION,
    NON_NEGATIVE_INTEGER,
    NON_NEGATIVE_NUMBER,
    POSITIVE_FRACTION,
    POSITIVE_INTEGER,
    Constraints,
    require_one_of,
)
from sdp.patterns.augmentation import Augmentation
from sdp.patterns.renderer import DotPattern

DEFAULT_BACKBONE = "densenet121.ra_in1k"
IMAGENET_WEIGHTS = "imagenet"
RANDOM_WEIGHTS = "random"
# The checkpoint entry with the mean and the deviation of the training targets.
TARGET_SCALING_KEY = "target_scaling"


@dataclass(eq=False, repr=False)
class NetworkConfig:
    """How spectra are drawn, which network reads the images, and how it is trained.

    Args:
        lag: Channels between the value that sets a dot's radius and the one that sets its angle.
        gain: Angle in degrees between an arm and the dot of the value 1.
        arms: Number of mirror lines.
        image_size: Side of the image in pixels, at least 32.
        dot_size: Diameter of a dot in pixels.
        banded: Draw a banded pattern of each ``points`` values, instead of one classic pattern.
        points: Values in one banded pattern.
        stack_views: Draw three banded patterns as the colour planes of one image, after a learned
            linear layer. ``ViewStack`` gives the values.
        skip_weight: With ``stack_views``, the weight of a linear discriminant on the values, whose
            logits are averaged with the network's. Above 1,000 training scans, it falls with the
            square root of their number. Regression has none.
        backbone: The name of any timm model.
        weights: ``imagenet``, the path of a local copy of those weights, or ``random``.
        stages: Read only this many dense blocks, with a head that is initialised in closed form.
            The first epoch then has a learning rate of 0, which gives the baseline loss.
        grid: Cells on each side of the grid on which those blocks are pooled.
        rotation: Largest random rotation of a training image, in degrees.
        crop: Smallest random crop of a training image, as a fraction of its side.
        mixup: The alpha of mixup on the training spectra. 0 disables it. ``auto`` is 0.4 for
            classes with up to 2,000 training scans, and otherwise 0.
        noise: Noise on the training spectra, as a fraction of their within-class deviation.
            Above 1,000 training scans, it falls with the square root of their number.
        label_smoothing: Of the training loss in classification.
        optimizer: ``sgd`` or ``adamw``.
        learning_rate: The peak learning rate.
        momentum: The momentum of SGD, or the first beta of AdamW.
        weight_decay: Of the optimizer.
        frozen_norm_fraction: The final fraction of the steps in which batch normalisation uses its
            running statistics, so that the network is fitted as it will predict.
        anneal: Warm the learning rate up, then lower it to zero along a cosine. In a run with no
            limit on its epochs or steps, it stays constant after the warm-up.
        compiled: Compile the backbone for training. That takes minutes, so it is for long runs.
    """

    lag: int = DotPattern.lag
    gain: float = DotPattern.gain
    arms: int = DotPattern.arms
    image_size: int = DotPattern.image_size
    dot_size: int = DotPattern.dot_size
    _: KW_ONLY
    banded: bool = DotPattern.banded
    points: int = DotPattern.points
    stack_views: bool = False
    skip_weight: float = 0.0
    backbone: str = DEFAULT_BACKBONE
    weights: str = IMAGENET_WEIGHTS
    stages: int | None = None
    grid: int = 4
    rotation: float = Augmentation.rotation
    crop: float = Augmentation.crop
    mixup: float | Literal["auto"] = 0.0
    noise: float = 0.0
    label_smoothing: float = 0.0
    optimizer: Literal["sgd", "adamw"] = "sgd"
    learning_rate: float = 0.01
    momentum: float = 0.9
    weight_decay: float = 0.0
    frozen_norm_fraction: float = 0.0
    anneal: bool = True
    compiled: bool = False

    def make_pattern(self) -> DotPattern:
        """Return the dot pattern that these arguments describe."""
        return DotPattern(
            self.lag, self.gain, self.arms, self.image_size, self.dot_size, self.banded, self.points
        )

    def get_network_arguments(self) -> dict[str, Any]:
        """Return the fields of ``NetworkConfig``, without those that a subclass adds."""
        return {field.name: getattr(self, field.name) for field in fields(NetworkConfig)}


NETWORK_CONSTRAINTS: Constraints = {
    "lag": [NON_NEGATIVE_INTEGER],
    "gain": [Real],
    "arms": [POSITIVE_INTEGER],
    "image_size": [POSITIVE_INTEGER],
    "dot_size": [POSITIVE_INTEGER],
    "banded": [BOOLEAN],
    "points": [POSITIVE_INTEGER],
    "stack_views": [BOOLEAN],
    "backbone": [str],
    "weights": [str, PathLike],
    "rotation": [NON_NEGATIVE_NUMBER],
    "crop": [POSITIVE_FRACTION],
    "mixup": [NON_NEGATIVE_NUMBER, require_one_of("auto")],
    "noise": [NON_NEGATIVE_NUMBER],
    "label_smoothing": [FRACTION],
    "optimizer": [require_one_of("sgd", "adamw")],
    "learning_rate": [NON_NEGATIVE_NUMBER],
    "momentum": [FRACTION],
    "weight_decay": [NON_NEGATIVE_NUMBER],
    "frozen_norm_fraction": [FRACTION],
    "anneal": [BOOLEAN],
    "compiled": [BOOLEAN],
}
