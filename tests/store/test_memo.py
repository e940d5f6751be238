from corpusmill.store.memo import Memo


def noting_squares(calls):
    def squares(numbers):
        calls.append(numbers)
        return [number**2 for number in numbers]

    return squares


def test_new_keys_are_learnt_in_one_call():
    calls = []
    memo = Memo(noting_squares(calls), 10)
    assert memo[3] == 9
    memo.learn([1, 3, 2, 1])
    assert [memo[1], memo[2], memo[3]] == [1, 4, 9]
    assert calls == [[3], [1, 2]]


def test_it_forgets_old_keys_but_not_those_just_learnt():
    calls = []
    memo = Memo(noting_squares(calls), 4)
    memo.learn(range(20))
    assert [memo[number] for number in (50, *range(20))] == [2500, *(n**2 for n in range(20))]
    assert len(calls) == 2
    for number in range(100, 200):
        assert memo[number] == number**2
    assert len(memo) <= 41
