// Everything that the page says, in English and in Chinese. {0} stands for a value.

const WORDS = {
  otherLanguage: ["中文", "English"],
  title: ["Proof of {0}", "{0} 校样"],
  view: ["View", "视图"],
  glyphs: ["Glyphs", "字形"],
  text: ["Text", "试排"],
  trial: ["Blind test", "盲测"],
  notes: ["Notes", "说明"],
  searchHint: ["Find a character, a part or U+6C38", "查找汉字、部件或 U+6C38"],
  tally: ["{0} of {1} reviewed", "已审 {0} / {1}"],
  save: ["Save review", "保存审校结果"],
  saveUnsaved: ["Save review · {0} unsaved", "保存审校结果 · {0} 项未保存"],
  unloaded: [
    "This browser could not load the font. The glyphs are drawn from their outlines, but the Text view shows another font.",
    "此浏览器无法载入字体。字形改用轮廓绘制，但“试排”中显示的是其他字体。",
  ],
  unstored: [
    "This browser cannot keep your marks. Save the review before you close or reload the page.",
    "此浏览器无法暂存标记。关闭或刷新页面前，请先保存审校结果。",
  ],

  show: ["Show", "显示"],
  all: ["All", "全部"],
  open: ["To review", "待审"],
  flagged: ["Flagged", "可疑"],
  approved: ["Approved", "已通过"],
  rejected: ["Rejected", "已剔除"],
  order: ["Order", "排序"],
  worst: ["Worst first", "最差优先"],
  byPart: ["By part", "按部件"],
  byRadical: ["By radical", "按部首"],
  byCode: ["By code", "按码位"],
  size: ["Size", "字号"],
  nothing: ["No glyph matches.", "没有符合条件的字形。"],
  found: ["Found", "查找结果"],
  partOf: ["Part as in your {0}", "部件，如您的“{0}”"],
  fromDonor: ["Built with a part of your {0}", "用到您“{0}”字部件的字"],
  radical: ["Radical {0}", "{0}部"],
  withStrokes: ["With the strokes of {0}", "含“{0}”笔顺的字"],
  others: ["Others", "其他"],

  horizontal: ["Horizontal", "横排"],
  vertical: ["Vertical", "竖排"],
  direction: ["Direction", "方向"],
  tint: ["Tint generated glyphs", "为生成的字着色"],
  waterfall: ["Smaller sizes too", "同时显示小字号"],
  typeHere: ["Type or paste your own text", "输入或粘贴您的文字"],
  textLegend: [
    "Click a glyph to review it. Grey characters are not in the font, and pink ones are rejected.",
    "点击任一字即可审校。灰色的字不在字体中，粉色的字已剔除。",
  ],

  trialIntro: [
    "These glyphs of yours were kept out of training, and then generated like any other. They show what to expect. The font has your own.",
    "您的这些字未参与训练，而是像其他字一样重新生成，可据此判断生成效果。字体中保留的仍是您的原字。",
  ],
  yours: ["Yours", "您的原字"],
  generated: ["Generated", "生成的字"],
  summary: [
    "{0} glyphs were generated, and {1} of them are flagged. The order and the flags are estimates: a flagged glyph may be sound, and another may be wrong.",
    "共生成 {0} 个字形，其中 {1} 个可疑。排序和标注只是估计：可疑的字可能没有问题，未标注的字也可能有错。",
  ],
  missed: ["Could not be generated", "未能生成的字"],
  messages: ["Messages from this build", "本次构建的消息（英文）"],

  approve: ["Approve", "通过"],
  reject: ["Reject", "剔除"],
  outline: ["Outline", "轮廓"],
  full: ["Full view", "全屏"],
  candidates: ["Candidates", "候选字形"],
  inFont: ["in the font", "现用"],
  fromParts: ["from parts", "部件拼合"],
  fromModel: ["no parts", "未用部件"],
  place: ["{0} of {1}", "第 {0} / {1} 个"],
  share: ["{0}% from your glyphs", "{0}% 取自您的字"],
  noParts: ["Not built from your parts", "未使用您的部件"],
  reference: ["Reference", "参照"],
  source: ["Source font", "参照字体"],
  yourGlyph: ["Your {0}", "您的“{0}”"],
  samePart: ["Show every glyph with this part", "显示所有含此部件的字"],
  drawn: ["You drew this glyph.", "这是您绘制的字。"],
  leftOut: ["It is not in the font. Press R to bring it back.", "此字不在字体中。按 R 可恢复。"],
  comesBack: ["The next build brings it back.", "下次构建时将恢复此字。"],

  "lost stroke": ["lost stroke", "缺笔"],
  "extra stroke": ["extra stroke", "多笔"],
  "merged strokes": ["merged strokes", "笔画粘连"],
  "broken stroke": ["broken stroke", "断笔"],
  "stroke out of place": ["stroke out of place", "笔画位置存疑"],
  collision: ["parts collide", "部件相撞"],
  weight: ["weight", "粗细不一"],
  details: ["details unlike yours", "细节与原字不符"],
  misread: ["misread as {0}", "易误认作“{0}”"],
  "misread as nothing": ["unreadable", "无法辨认"],

  savedTitle: ["Now build the font again", "接下来，重新构建字体"],
  savedSteps: [
    "Your browser is saving {0}. Move it to the folder of {1}, and run this command there:",
    "浏览器正在保存 {0}。请把它移到 {1} 所在的文件夹，并在该文件夹中运行：",
  ],
  elsewhere: [
    "{0} was in another folder, so write its path in place of its name.",
    "{0} 位于其他文件夹，请把命令中的名称换成它的路径。",
  ],
  copy: ["Copy the command", "复制命令"],
  copied: ["Copied", "已复制"],
  close: ["Close", "关闭"],

  keys: ["Keys", "快捷键"],
  keyMove: ["Move between glyphs", "切换字形"],
  keyApprove: ["Approve the candidate shown, and go on", "通过当前候选字形，并转到下一个"],
  keyReject: ["Reject, and go on", "剔除，并转到下一个"],
  keyPick: ["Pick and approve a candidate", "选用并通过某个候选字形"],
  keyClear: ["Clear the mark", "清除标记"],
  keyUndo: ["Undo", "撤销"],
  keyOutline: ["Show the outline and its points", "显示轮廓和节点"],
  keyFull: ["Open or close the full view", "进入或退出全屏"],
  keySize: ["Larger or smaller", "放大或缩小"],
  keyFind: ["Find", "查找"],
  howItWorks: [
    "An approved glyph never changes in later builds. A rejected one is left out of the font. Your marks stay in this browser, and reach the font when you save the review and build again.",
    "已通过的字在以后的构建中不再改变，已剔除的字不会收入字体。标记暂存在此浏览器中；保存审校结果并重新构建后，才会写入字体。",
  ],
};

const say = (key, ...values) =>
  (WORDS[key]?.[Number(settings.chinese)] ?? key).replace(/\{(\d)\}/g, (_, at) => values[at].toLocaleString("en"));

function sayReason(reason) {
  const misread = reason.match(/^misread as (.)$/u);
  return misread ? say("misread", misread[1]) : say(reason);
}

function translatePage() {
  document.documentElement.lang = settings.chinese ? "zh-Hans" : "en";
  document.title = say("title", data.name);
  for (const each of all("[data-word]")) each.textContent = say(each.dataset.word);
  for (const each of all("[data-hint]")) each.placeholder = say(each.dataset.hint);
  for (const each of all("[data-label]")) each.ariaLabel = say(each.dataset.label);
}
