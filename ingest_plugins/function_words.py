"""Words that hold a question together but do not say what it is about."""

PRONOUNS = frozenset(
    """
    i me my mine myself we us our ours you your yours he him his she her hers it its they them
    their theirs this that these those someone somebody anyone anybody something anything
    what which who whom whose when where why how
    我 我们 你 您 你们 他 她 它 他们 自己 这 那 这个 那个 这些 那些 这样 那样 这里 那里
    什么 啥 怎么 怎样 怎么样 如何 咋 为什么 为何 为啥 哪 哪里 哪儿 哪个 哪些 谁 多少 怎么办
    """.split()
)
STOP_WORDS = PRONOUNS | frozenset(
    """
    a an the some any am is are was were be been being do does did doing have has had having
    can could will would shall should may might must not no and or but if so as than then
    of to in on at for from by with about into there here just very really also too please
    hi hello hey thanks thank
    的 地 得 了 着 过 是 在 有 和 与 及 或 或者 把 被 给 对 从 向 就 都 也 还 又 才 要 想 能 会
    可以 能否 是否 是不是 能不能 可不可以 有没有 不 没 没有 吗 呢 吧 啊 呀 么 嘛 哦 个 一个 一下
    请 请问 你好 您好 谢谢
    """.split()
)
