from judges.scores.answers import Answers
from judges.spec.panel import Aggregate
from judges.study.ratings import Ratings


def answers_in(_: object, ratings: Ratings, how: Aggregate) -> Answers:
    return Answers.counting(ratings.under(how))
