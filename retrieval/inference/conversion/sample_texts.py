"""Invented texts, as varied as real documents, to calibrate and to check a converted model."""

_CALIBRATION_PASSAGES = (
    "Annual report > Liquidity and capital resources\n\nCash provided by operating activities "
    "was $1,284 million in fiscal 2021, compared with $967 million a year earlier. The increase "
    "reflects higher net earnings and faster collection of receivables, partly offset by "
    "inventory bought ahead of price rises. We believe that our revolving credit facility, which "
    "expires on June 30, 2026, will meet our needs for the next twelve months (see Note 14).",
    "CONSOLIDATED BALANCE SHEETS\n(In thousands, except per share data)\n"
    "| | 2022 | 2021 |\n|---|---|---|\n| Cash and equivalents | $ 48,213 | $ 51,907 |\n"
    "| Accounts receivable, net | 112,640 | 98,355 |\n| Inventories | 76,081 | 69,472 |\n"
    "| Goodwill | 304,118 | 304,118 |\n| Accumulated deficit | (27,596) | (41,830) |\n"
    "| Total assets | $ 913,774 | $ 880,026 |",
    "第三章 设备维护\n\n水泵每运行五百小时应更换一次润滑油，并检查密封圈是否老化。"
    "若出口压力低于0.35兆帕，请先关闭电源，再清洗过滤网。冬季停机时必须排空管道内的积水，"
    "以免冻裂。维修记录由值班人员填写，保存期限不少于三年。",
    "The river leaves the plateau through a narrow gorge and spreads across a plain of reeds, "
    "where herons nest each spring. Monks drained part of the marsh in the twelfth century, and "
    "the town that grew beside their mill became known for its wool. After the railway arrived "
    'in 1863, one visitor wrote: "Nobody here looks up at the sound of a bell any more."',
    "## Retrying a request\n\n```python\ndef fetch(url: str, tries: int = 3) -> bytes:\n"
    "    for attempt in range(tries):\n        try:\n            return client.get(url).content\n"
    "        except TimeoutError:\n            sleep(2**attempt)\n```\n\n"
    "- Set `MAX_RETRIES=5` in /etc/app/config.yaml\n- See https://example.org/docs?page=2",
    "公司2023年实现营业收入86.4亿元，同比增长12.7%；净利润9.15亿元。\n"
    "| 地区 | 收入（万元） | 占比 |\n|---|---|---|\n| 华东 | 352,100 | 40.8% |\n"
    "| 华南 | 218,460 | 25.3% |\n| 海外 | 97,030 | 11.2% |\n董事会建议每十股派发现金红利三元。",
    "In a randomised trial of 412 adults, the treatment lowered systolic pressure by 8.2 mmHg "
    "(95% CI 5.9-10.5; p < 0.001). Headache was the commonest side effect. The enzyme binds its "
    "substrate only when phosphorylated, which may explain the weaker response in older patients.",
    "12.3 TERMINATION. Either party may end this Agreement on thirty (30) days' written notice "
    "if the other commits a material breach. THE SUPPLIER SHALL NOT BE LIABLE FOR INDIRECT LOSS."
    "\r\n\r\nTable of Contents ........ 47\r\nExhibit 10.2 ☒ Yes ☐ No\r\n/s/ A. Example, Secretary",
    "古城位于两条河流的交汇处，始建于唐代，明朝时重修城墙。当地居民多以种茶和制瓷为生，"
    "每年农历八月举行庙会。这位诗人晚年隐居于此，留下作品二百余首，后来被译成英语和日语。",
    "Die Lieferung erfolgt innerhalb von fünf Werktagen. Le musée est fermé le lundi. "
    "La reunión se aplazó hasta el jueves. Поезд отправляется в семь утра. "
    "会議の資料は前日までに送ってください。 내일은 비가 올 예정입니다.",
    "Q1 Q2 Q3 Q4\n14.2 15.8 (3.1) 22.0\n1,093 1,147 1,260 1,318\n7.5 % 8.1 % — 9.4 %\n"
    "Invoice 2024-00917 due 03/15/2024 total EUR 6,450.00",
)

CALIBRATION_TEXTS = (
    *_CALIBRATION_PASSAGES,
    # Long texts reach activations that short ones do not.
    *("\n\n".join(_CALIBRATION_PASSAGES[start::4]) for start in range(4)),
    "What was the operating margin in 2019?",
    "who designed the first suspension bridge",
    "如何申请退款？",
    "这座山的海拔是多少米",
    "password reset",
    "Summary",
)

_CHECK_PASSAGES = (
    "Risk factors\n\nWe buy most of our aluminium from three suppliers. A strike, a tariff or a "
    "shortage of shipping could raise our costs, and we may be unable to pass them on. A ten "
    "percent rise in the price of fuel would have reduced last year's profit by $31 million.",
    "| Segment | Sales | Change |\n|---|---|---|\n| Retail | 5,630 | 4.1% |\n"
    "| Wholesale | 2,274 | (1.8)% |\n| Online | 1,905 | 23.6% |\n| Total | 9,809 | 5.9% |",
    "员工入职满一年后可享受五天带薪年假。请假须提前三个工作日在系统中提交申请，"
    "经部门经理批准后生效。出差期间的住宿费凭发票报销，每晚不超过四百元。",
    "Honeybees tell each other where flowers are by dancing on the comb. The angle of the dance "
    "gives the direction relative to the sun, and its duration gives the distance.",
    "该卫星于2016年9月发射，轨道高度约700公里，主要用于监测海洋温度和台风路径。",
    "To restore a backup, stop the service, run `dbtool restore --from nightly.tar.gz`, and "
    "check that the log ends with status=OK. Error E4021 means that the disk is full.",
)

CHECK_TEXTS = (
    *_CHECK_PASSAGES,
    "\n\n".join(_CHECK_PASSAGES),
    "How many days of paid leave do new employees get?",
    "台风是怎样形成的？",
    "quarterly dividend per share",
)
