"""Trains for a few steps with TorchRL or RLlib, with masks. An illegal action stops the run.

    python benchmarks/other_trainers.py torchrl     needs torchrl
    python benchmarks/other_trainers.py rllib       needs ray[rllib]

It shows that they fit, and says nothing of how well they learn.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import gymnasium
import torch
from torch import nn

ID = "casino_env:Casino-v0"


def check_torchrl() -> None:
    from torchrl.envs import GymWrapper, check_env_specs

    check_env_specs(GymWrapper(gymnasium.make(ID)))
    check_env_specs(GymWrapper(gymnasium.make(ID)).auto_register_info_dict())
    check_env_specs(GymWrapper(gymnasium.make(ID, include=["history", "action_mask"])))
    check_env_specs(GymWrapper(gymnasium.make_vec(ID, 4, autoreset_mode="SameStep")))
    check_env_specs(GymWrapper(gymnasium.make_vec(ID, 4, autoreset_mode="Disabled")))


def train_torchrl(updates: int) -> None:
    from tensordict.nn import TensorDictModule
    from torchrl.collectors import Collector
    from torchrl.envs import (
        ActionMask,
        Compose,
        DTypeCastTransform,
        GymWrapper,
        TransformedEnv,
        check_env_specs,
    )
    from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
    from torchrl.objectives import ClipPPOLoss

    check_torchrl()
    games = gymnasium.make_vec(
        ID, 32, include="action_mask", autoreset_mode="Disabled", strict=True
    )
    cast = DTypeCastTransform(torch.float32, torch.bool, in_keys=["action_mask"], in_keys_inv=[])
    env = TransformedEnv(
        GymWrapper(games, categorical_action_encoding=True), Compose(cast, ActionMask())
    )
    check_env_specs(env)
    env.set_seed(0)

    def network(outputs: int) -> nn.Module:
        return nn.Sequential(nn.Linear(433, 64), nn.Tanh(), nn.Linear(64, outputs))

    actor = ProbabilisticActor(
        TensorDictModule(network(305), in_keys=["observation"], out_keys=["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    loss = ClipPPOLoss(actor, ValueOperator(network(1), in_keys=["observation"]))
    optimizer = torch.optim.Adam(loss.parameters(), 3e-3)
    for batch in Collector(env, actor, frames_per_batch=1024, total_frames=1024 * updates):
        losses = loss(batch)
        total = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
        optimizer.zero_grad()
        total.backward()
        optimizer.step()
        print(f"{batch['next', 'done'].sum()} episodes ended, loss {total:.3f}")


def make_for_rllib(config: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    """RLlib's masking module wants floats, and the key `observations`."""
    return gymnasium.wrappers.TransformObservation(
        gymnasium.make(ID, include="action_mask", strict=True),
        lambda seen: {
            "observations": seen["observation"],
            "action_mask": seen["action_mask"],
        },
        gymnasium.spaces.Dict(
            observations=gymnasium.spaces.Box(0, 127, (433,)),
            action_mask=gymnasium.spaces.Box(0, 1, (305,)),
        ),
    )


@contextmanager
def local_ray() -> Iterator[None]:
    """Joins a cluster like the tests': on loopback, and without the API server, which calls out."""
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.helpers.ray_cluster import Cluster

    with closing(Cluster()) as cluster:
        os.environ.update(cluster.environment)  # Ray reads it on import
        cluster.add_node(cpus=1)
        import ray

        with ray.init(cluster.address, log_to_driver=False):
            yield


@local_ray()
def train_rllib(updates: int) -> None:
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
    from ray.tune.registry import register_env

    register_env("casino", make_for_rllib)
    config = (
        PPOConfig()
        .environment("casino", disable_env_checking=True)  # its check ignores the mask
        .env_runners(num_env_runners=0, num_envs_per_env_runner=4)
        .training(gamma=1.0, train_batch_size_per_learner=512, minibatch_size=256, num_epochs=1)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=ActionMaskingTorchRLModule))
        .debugging(seed=0)
    )
    algorithm = config.build_algo()
    for _ in range(updates):
        result = algorithm.train()
        loss = result["learners"]["default_policy"]["total_loss"]
        print(f"{result['env_runners']['num_episodes']:.0f} episodes ended, loss {loss:.3f}")
    algorithm.stop()


def main() -> None:
    trainers = {"torchrl": train_torchrl, "rllib": train_rllib}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=trainers)
    parser.add_argument("--updates", type=int, default=3)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    trainers[arguments.library](arguments.updates)


if __name__ == "__main__":
    main()
