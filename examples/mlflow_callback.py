"""Sends a run's metrics to MLflow. After `pip install mlflow`: python examples/mlflow_callback.py

For Weights & Biases, the callback's line is `wandb.log(metrics, step=snapshot.steps)`.
"""

import math

import mlflow

import walker_tui

SETTINGS = {"env": "Acrobot-v1", "steps": 100_000}


def log_update(snapshot):
    # A metric is NaN until there is something to measure, such as a first episode.
    metrics = {name: value for name, value in snapshot.metrics.items() if math.isfinite(value)}
    mlflow.log_metrics(metrics, step=snapshot.steps)


if __name__ == "__main__":
    with mlflow.start_run():
        mlflow.log_params(SETTINGS)
        summary = walker_tui.train(SETTINGS, callback=log_update)
        mlflow.log_metric("stock_score", summary["best_score"], step=summary["best_steps"])
        mlflow.log_artifact(f"{summary['run_dir']}/best.safetensors")
