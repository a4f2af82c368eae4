import pytest

from rocwise.cli.app import make_app
from rocwise.cli.messages import FLAGS, as_flags


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("use firth=True, or positive=.", "use --firth, or --positive."),
        ('use correction="half" or sep=";"', 'use --correction half or --sep ";"'),
        ("such as fpr=(0, 0.2) or at_least=0.9.", "such as --fpr 0 0.2 or --at-least 0.9."),
        ("Cross-validation (n_folds=) can't run", "Cross-validation (--n-folds) can't run"),
        ("test_size must lie between", "--test-size must lie between"),
        ("'blood test=high' isn't in test=", "'blood test=high' isn't in --test"),
        ("factor(g, levels=c(1, 2)) needs by=", "factor(g, levels=c(1, 2)) needs --by"),
    ],
)
def test_keywords_become_flags_but_the_users_text_stays(message, expected):
    assert as_flags(message) == expected


def test_every_flag_in_a_message_exists():
    app = make_app()
    commands = ("report", "roc", "sdt", "predict", "power")
    options = [one for name in commands for one in app[name].assemble_argument_collection()]
    assert set(FLAGS.values()) <= {name for option in options for name in option.names}
