import asyncio

from refsched.fencing.gate import Gate
from refsched.placing.outbox import WIDTH, Outbox


def test_the_writes_of_one_large_decision_go_out_a_few_at_a_time():
    open_now, most = set(), []

    async def write(number):
        open_now.add(number)
        most.append(len(open_now))
        await asyncio.sleep(0)
        open_now.remove(number)
        return number

    async def send_all():
        outbox = Outbox(None, Gate(None), None)
        return await asyncio.gather(*(outbox.send(write(number)) for number in range(300)))

    assert asyncio.run(send_all()) == list(range(300))
    assert max(most) == WIDTH
