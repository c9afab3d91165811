"""The callback that makes a run with ``max_steps`` resume as one without it does."""

from typing import override

from lightning import Callback, LightningModule, Trainer


class EpochResumption(Callback):
    """Starts the next epoch if the checkpoint was written at the end of one.

    With ``max_steps``, Lightning 2.6 enters the finished epoch again. It then counts that epoch
    twice, and stops one epoch before ``max_epochs``.
    """

    @override
    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        loop = trainer.fit_loop
        if loop.restarted_on_epoch_end:
            loop.epoch_progress.increment_completed()
            loop.reset_restart_stage()
            loop.epoch_loop.restarting = False
            loop.epoch_loop.reset_restart_stage()
