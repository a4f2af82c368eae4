"""One model of each kind, on real data. The version 1 files beside this were saved from them.

Those files stand for users' files: never save them again. A change of format needs a new version.
"""

from functools import cache

import numpy as np

import rocwise as rw


@cache
def voters():
    table = rw.example("anes96")
    party = np.select([table.PID < 3, table.PID > 3], ["Democrat", "Republican"], "independent")
    return table.assign(party=party, is_old=table.age > 60, area=np.arange(len(table)) % 45)


EVERY_TERM = (
    "vote ~ ns(age, 3) + bs(income, 4) + poly(selfLR, 2) + scale(log1p(popul)) * is_old"
    ' + relevel(party, ref = "independent") + factor(educ > 4) + offset(TVnews / 10)'
)
RECODED = (
    "vote ~ cut(age, c(-Inf, 40, 60, Inf), right = FALSE) + party:income + I(age %% 7)"
    ' + factor(selfLR, 1:7, c("left", "left", "left", "centre", "right", "right", "right"))'
)
_MODELS = {
    "every_term": lambda table: rw.glm(EVERY_TERM, table),
    "probit": lambda table: rw.glm("vote ~ selfLR + party", table, link="probit"),
    "cloglog": lambda table: rw.glm("vote ~ 0 + party + age", table, link="cloglog"),
    "linear": lambda table: rw.glm("vote ~ age + income", table, link="identity"),
    "firth": lambda table: rw.glm("I(PID > 3) ~ party", table, firth=True),
    "smooth": lambda table: rw.glm("vote ~ s(age, k = 4) + selfLR", table),
    "frequencies": lambda table: rw.glm("vote ~ age", table, frequency_weights="TVnews"),
    "survey": lambda table: rw.glm("vote ~ age", table, sampling_weights="educ", cluster="area"),
    "grouped": lambda table: rw.glm("cbind(TVnews, 7 - TVnews) ~ age", table),
    "corrected": lambda table: rw.glm("vote ~ selfLR", table).with_prevalence(0.02),
    "intercept": lambda table: rw.glm("vote ~ 1", table),
    "recoded": lambda table: rw.glm(RECODED, table),
    "multinomial": lambda table: rw.multinomial(
        "party ~ selfLR + ns(age, 2) + is_old", table, reference="independent"
    ),
}
KINDS = list(_MODELS)


@cache
def model_of(kind):
    return _MODELS[kind](voters())


def figures(model):
    """The numbers that a loaded model gives."""
    table = model.coefficients(interval="wald")
    return {
        "terms": list(map(str, table.index)),
        "coefficients": table[["estimate", "se", "low"]].to_numpy().ravel().tolist(),
        "predictions": model.predict_interval(voters()[:3]).to_numpy().ravel().tolist(),
        "fit": [model.loglik, model.deviance, model.null_deviance, model.edf, model.bic or 0],
    }
