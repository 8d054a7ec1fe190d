"""Opposite actions and qualities that support questions turn on.

WordNet has no phrasal verbs here and few such pairs, and the Chinese lexicons have no antonyms.
Each line is one axis. Expressions on the same side of its bar point the same way.
"""

import re
from collections import defaultdict
from functools import cache

from ingest_plugins.analysis import Analysis
from ingest_plugins.writing import HAN, stem

_AXES = """
enable activate reactivate start resume begin allow turn-on switch-on opt-in | disable deactivate stop end finish pause suspend block turn-off switch-off shut-off opt-out
subscribe join enrol enroll register renew book sign-up | unsubscribe leave quit cancel withdraw
add create insert install attach connect link pair | remove delete erase uninstall detach disconnect unlink unpair
increase raise boost extend enlarge expand upgrade maximise maximize brighten speed-up turn-up zoom-in | decrease lower reduce shorten shrink collapse downgrade minimise minimize dim slow-down turn-down zoom-out
login log-in sign-in check-in clock-in | logout log-out sign-out check-out checkout clock-out
open reopen | close shut
show display reveal unhide | hide conceal
upload import send outgoing | download export receive incoming
buy purchase borrow | sell lend
deposit | withdraw withdrawal
accept approve grant | reject decline deny refuse revoke
maximum max most highest largest biggest longest upper | minimum min least lowest smallest shortest
before earlier earliest early first oldest previous | after later latest late last newest next
more above over | less fewer below under
arrive arrival | depart departure
pick-up pickup collect | drop-off
merge combine | split separate
cheap cheapest cheaper | expensive dearest
easy easier | hard harder difficult
leading | trailing
bright | dim dark
forward | back backward
compress zip | decompress unzip extract
domestic local | international abroad overseas
开通 开启 打开 启用 激活 启动 恢复 订阅 续订 允许 开始 开机 | 关闭 关掉 关上 关了 停用 禁用 取消 停止 暂停 退订 禁止 结束 关机 注销
添加 增加 加入 新增 新建 创建 安装 绑定 连接 关联 注册 | 删除 删掉 移除 去掉 退出 卸载 解绑 解除 断开 注销
提高 提升 提额 增加 调高 调大 上调 放大 升级 延长 升高 涨 变大 加大 调亮 加快 增肥 | 降低 降额 减少 调低 调小 下调 缩小 降级 缩短 下降 跌 变小 减小 调暗 减慢 减肥
登录 登陆 进入 入住 签到 | 退出 登出 退房 签退
显示 公开 展开 | 隐藏 收起 折叠
上传 导入 发送 寄件 转入 存入 存款 存钱 充值 | 下载 导出 接收 收件 转出 取出 取款 取钱 提现
买 借入 借款 借钱 | 卖 借出 还款 还钱
锁定 上锁 冻结 加密 压缩 | 解锁 解冻 解密 解压
同意 接受 通过 批准 | 拒绝 驳回
最高 最多 最大 最长 上限 最早 最快 最贵 | 最低 最少 最小 最短 下限 最晚 最迟 最慢 最便宜
之前 以前 提前 饭前 | 之后 以后 推迟 延期 延后 饭后
好处 优点 优势 | 坏处 缺点 劣势 危害
国内 境内 入境 进口 迁入 | 国外 境外 出境 出口 迁出
到达 抵达 上车 上班 上架 上线 入职 入院 | 出发 起飞 下车 下班 下架 下线 离职 出院
合并 | 拆分
线上 | 线下
男 | 女
"""  # noqa: E501

OPPOSITE_CHARACTERS = frozenset(
    map(
        frozenset,
        """
        多少 上下 大小 高低 好坏 好差 左右 前后 内外 进出 入出 开关 加减 增减 扩缩 冷热 快慢 长短
        早晚 新旧 升降 涨跌 胖瘦 深浅 明暗 亮暗 轻重 远近 强弱 收发 存取 借还 正反 顶底 黑白 输赢
        """.split(),
    )
)

_PARTICLE_REACH = 4  # "Turn the alarm off".

Poles = dict[tuple[int, int], str]
"""By axis and side, the expression found."""


def poles_of(text: Analysis) -> Poles:
    sides, chinese = _tables()
    found = chinese.findall(text.text) if not text.text.isascii() else []
    expressions = dict(zip(found, found, strict=True))
    for place, word in enumerate(text.words):
        if not word.is_chinese:
            following = text.words[place + 1 : place + 1 + _PARTICLE_REACH]
            phrasal = (it.text for it in following if f"{word.term}-{it.text}" in sides)
            if particle := next(phrasal, None):
                expressions[f"{word.term}-{particle}"] = f"{word.text} {particle}"
            else:
                expressions[word.term] = word.text
    return {side: shown for key, shown in expressions.items() for side in sides.get(key, ())}


@cache
def _tables() -> tuple[dict[str, list[tuple[int, int]]], re.Pattern[str]]:
    sides = defaultdict(list)
    for axis, line in enumerate(_AXES.strip().splitlines()):
        for side, expressions in enumerate(line.split("|")):
            for expression in expressions.split():
                verb, dash, particle = expression.partition("-")
                sides[stem(verb) + dash + particle].append((axis, side))
    chinese = sorted(filter(HAN.match, sides), key=len, reverse=True)
    return dict(sides), re.compile("|".join(chinese))
