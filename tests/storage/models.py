"""One model of each kind, on real data. The version 1 files beside this were saved from them."""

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
    "multinomial": lambda table: rw.multinomial(
        "party ~ selfLR + ns(age, 2) + is_old", table, reference="independent"
    ),
}
KINDS = list(_MODELS)


@cache
def model_of(kind):
    return _MODELS[kind](voters())
