<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN">
<context>
    <name>AboutDialog</name>
    <message>
        <source>About</source>
        <translation>关于</translation>
    </message>
    <message>
        <source>Handwriting is read on this computer, and never leaves it. The code is under Apache-2.0.</source>
        <translation>笔迹只在本机识别，不会上传。代码采用 Apache-2.0 许可证。</translation>
    </message>
    <message>
        <source>The model {0} knows {1:,} characters.</source>
        <translation>模型 {0} 可识别 {1:,} 个字符。</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
</context>
<context>
    <name>AdminPage</name>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Collect</source>
        <translation>采集</translation>
    </message>
    <message>
        <source>Clean</source>
        <translation>清洗</translation>
    </message>
    <message>
        <source>Train</source>
        <translation>训练</translation>
    </message>
    <message>
        <source>Watch</source>
        <translation>进度</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
</context>
<context>
    <name>BatchPage</name>
    <message>
        <source>Read files...</source>
        <translation>识别文件…</translation>
    </message>
    <message>
        <source>Read a folder...</source>
        <translation>识别文件夹…</translation>
    </message>
    <message>
        <source>One character in each image</source>
        <translation>每张图片一个字</translation>
    </message>
    <message>
        <source>Sheets, by rows</source>
        <translation>整页，横排</translation>
    </message>
    <message>
        <source>Sheets, by columns</source>
        <translation>整页，竖排</translation>
    </message>
    <message>
        <source>Layout</source>
        <translation>版面</translation>
    </message>
    <message>
        <source>Batches</source>
        <translation>历史批次</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>导出</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Drop scans here</source>
        <translation>把扫描件拖到这里</translation>
    </message>
    <message>
        <source>Images, folders, zips, PDFs and TIFFs. For whole pages, choose Sheets above.</source>
        <translation>支持图片、文件夹、ZIP、PDF 和 TIFF。识别整页时，请在上方选择“整页”。</translation>
    </message>
    <message>
        <source>Scans</source>
        <translation>扫描件</translation>
    </message>
    <message>
        <source>Read files</source>
        <translation>识别文件</translation>
    </message>
    <message>
        <source>Read a folder</source>
        <translation>识别文件夹</translation>
    </message>
    <message>
        <source>Reading stopped: {0}</source>
        <translation>识别已中止：{0}</translation>
    </message>
    <message>
        <source>Some images are whole pages, not single characters.</source>
        <translation>有些图片是整页，而不是单个字。</translation>
    </message>
    <message>
        <source>Read as sheets</source>
        <translation>按整页识别</translation>
    </message>
    <message>
        <source>Pause</source>
        <translation>暂停</translation>
    </message>
    <message>
        <source>Resume</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Finding files...</source>
        <translation>正在查找文件…</translation>
    </message>
    <message>
        <source>{0:,} of {1:,} files</source>
        <translation>{0:,} / {1:,} 个文件</translation>
    </message>
    <message>
        <source>Cancelled</source>
        <translation>已取消</translation>
    </message>
    <message>
        <source>Paused</source>
        <translation>已暂停</translation>
    </message>
    <message>
        <source>{0}:{1:02} left</source>
        <translation>剩余 {0}:{1:02}</translation>
    </message>
    <message>
        <source>These results were read with other settings.</source>
        <translation>这些结果是用其他设置识别的。</translation>
    </message>
    <message>
        <source>Read again</source>
        <translation>重新识别</translation>
    </message>
    <message>
        <source>Delete this batch...</source>
        <translation>删除本批次…</translation>
    </message>
    <message>
        <source>Delete this batch&apos;s results and corrections? Your files are not touched.</source>
        <translation>删除本批次的结果和更正吗？原文件不受影响。</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
</context>
<context>
    <name>Canvas</name>
    <message>
        <source>Writing area</source>
        <translation>书写区</translation>
    </message>
</context>
<context>
    <name>CharacterField</name>
    <message>
        <source>None of these? Type the character and press Enter</source>
        <translation>都不对？输入正确的字并按回车</translation>
    </message>
    <message>
        <source>Type one character.</source>
        <translation>请输入一个字。</translation>
    </message>
</context>
<context>
    <name>CleanTab</name>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Find faults</source>
        <translation>查找问题样本</translation>
    </message>
    <message>
        <source>Finds samples that look mislabelled, crossed out or cluttered.</source>
        <translation>查找疑似标错、被划掉或带有多余笔画的样本。</translation>
    </message>
    <message>
        <source>It is fine</source>
        <translation>没问题</translation>
    </message>
    <message>
        <source>Drop</source>
        <translation>弃用</translation>
    </message>
    <message>
        <source>Crop</source>
        <translation>裁剪</translation>
    </message>
    <message>
        <source>Drag a box on the picture first</source>
        <translation>请先在图上拖出一个方框</translation>
    </message>
    <message>
        <source>Relabel: type a character, then Enter</source>
        <translation>改标签：输入一个字并按回车</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>All data</source>
        <translation>全部数据</translation>
    </message>
    <message>
        <source>Worth a look: the first {0:,} of {1:,} · Not judged: {2:,}</source>
        <translation>共 {1:,} 个，前 {0:,} 个值得一看 · 未判断：{2:,}</translation>
    </message>
    <message>
        <source>Labelled {0}, but reads as {1}.</source>
        <translation>标为“{0}”，但像是“{1}”。</translation>
    </message>
    <message>
        <source>This {0} looks crossed out.</source>
        <translation>这个“{0}”像是被划掉了。</translation>
    </message>
    <message>
        <source>This {0} seems to have a stray stroke.</source>
        <translation>这个“{0}”似乎带有多余笔画。</translation>
    </message>
    <message>
        <source>This {0} looks sound.</source>
        <translation>这个“{0}”看起来没问题。</translation>
    </message>
    <message>
        <source>Relabel as {0}</source>
        <translation>改标为“{0}”</translation>
    </message>
    <message>
        <source>That box holds none of the writing.</source>
        <translation>方框内没有笔迹。</translation>
    </message>
</context>
<context>
    <name>CollectTab</name>
    <message>
        <source>Empty: {0} common ones</source>
        <translation>留空则用 {0} 个常用字</translation>
    </message>
    <message>
        <source>Me</source>
        <translation>我</translation>
    </message>
    <message>
        <source>Keep and go on</source>
        <translation>保存并继续</translation>
    </message>
    <message>
        <source>Skip</source>
        <translation>跳过</translation>
    </message>
    <message>
        <source>Save sheets to print...</source>
        <translation>保存采集表以便打印…</translation>
    </message>
    <message>
        <source>Import filled sheets...</source>
        <translation>导入填好的采集表…</translation>
    </message>
    <message>
        <source>Characters</source>
        <translation>字符</translation>
    </message>
    <message>
        <source>Times each</source>
        <translation>每字遍数</translation>
    </message>
    <message>
        <source>Writer</source>
        <translation>书写人</translation>
    </message>
    <message>
        <source>For a character that the model lacks, write it five times or more.</source>
        <translation>模型不认识的字，请至少写五遍。</translation>
    </message>
    <message>
        <source>Or on paper: print the same prompts, fill them in, and scan them.</source>
        <translation>也可以写在纸上：打印采集表，填好后扫描。</translation>
    </message>
    <message>
        <source>Clear</source>
        <translation>清除</translation>
    </message>
    <message>
        <source>Write {0} · {1:,} of {2:,}</source>
        <translation>请写 {0} · 第 {1:,} 个，共 {2:,} 个</translation>
    </message>
    <message>
        <source>All done. The samples are under Data.</source>
        <translation>已全部完成。样本在“数据”中。</translation>
    </message>
    <message>
        <source>Write each character in the box below it. Scan the whole page, with its four corners.</source>
        <translation>请把每个字写在它下方的格子里。扫描时请包含整页和四角的标记。</translation>
    </message>
    <message>
        <source>Handwriting samples</source>
        <translation>手写样本采集表</translation>
    </message>
    <message>
        <source>Saved to {0}</source>
        <translation>已保存到 {0}</translation>
    </message>
    <message>
        <source>Scans</source>
        <translation>扫描件</translation>
    </message>
    <message>
        <source>Samples kept on this computer: {0:,}</source>
        <translation>已在本机保存 {0:,} 个样本</translation>
    </message>
</context>
<context>
    <name>DataTab</name>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Count</source>
        <translation>统计</translation>
    </message>
    <message>
        <source>By character</source>
        <translation>按字</translation>
    </message>
    <message>
        <source>By writer</source>
        <translation>按书写人</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>显示</translation>
    </message>
    <message>
        <source>In use</source>
        <translation>使用中</translation>
    </message>
    <message>
        <source>Removed</source>
        <translation>已移除</translation>
    </message>
    <message>
        <source>Find</source>
        <translation>查找</translation>
    </message>
    <message>
        <source>Relabel: type a character, then Enter</source>
        <translation>改标签：输入一个字并按回车</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Add CASIA files or zips...</source>
        <translation>添加 CASIA 文件或 ZIP…</translation>
    </message>
    <message>
        <source>Add a folder...</source>
        <translation>添加文件夹…</translation>
    </message>
    <message>
        <source>Take this data off the list</source>
        <translation>从列表中去掉这份数据</translation>
    </message>
    <message>
        <source>Export my samples...</source>
        <translation>导出我的样本…</translation>
    </message>
    <message>
        <source>Import samples...</source>
        <translation>导入样本…</translation>
    </message>
    <message>
        <source>Add or export</source>
        <translation>添加或导出</translation>
    </message>
    <message>
        <source>Reading the data...</source>
        <translation>正在读取数据…</translation>
    </message>
    <message>
        <source>All data</source>
        <translation>全部数据</translation>
    </message>
    <message>
        <source>All</source>
        <translation>全部</translation>
    </message>
    <message>
        <source>Me</source>
        <translation>我</translation>
    </message>
    <message>
        <source>Samples: {0:,} · Characters: {1:,} · Writers: {2:,}</source>
        <translation>样本：{0:,} · 字种：{1:,} · 书写人：{2:,}</translation>
    </message>
    <message>
        <source>No samples yet. Write some under Collect, or add CASIA files or folders named for characters.</source>
        <translation>还没有样本。请在“采集”中书写，或添加 CASIA 文件、以字命名的文件夹。</translation>
    </message>
    <message>
        <source>Restore</source>
        <translation>恢复</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>移除</translation>
    </message>
    <message>
        <source>CASIA files</source>
        <translation>CASIA 文件</translation>
    </message>
    <message>
        <source>Add data</source>
        <translation>添加数据</translation>
    </message>
    <message>
        <source>Saved to {1}</source>
        <translation>已保存到 {1}</translation>
    </message>
    <message>
        <source>New samples from {1}: {0:,}</source>
        <translation>从 {1} 导入了 {0:,} 个新样本</translation>
    </message>
</context>
<context>
    <name>Difference</name>
    <message>
        <source>{0} points better than {1}</source>
        <translation>比 {1} 高 {0} 个百分点</translation>
    </message>
    <message>
        <source>{0} points worse than {1}</source>
        <translation>比 {1} 低 {0} 个百分点</translation>
    </message>
    <message>
        <source>the same as {0}</source>
        <translation>与 {0} 相同</translation>
    </message>
</context>
<context>
    <name>ExportMenu</name>
    <message>
        <source>Text...</source>
        <translation>文本…</translation>
    </message>
    <message>
        <source>CSV...</source>
        <translation>CSV…</translation>
    </message>
    <message>
        <source>Excel workbook...</source>
        <translation>Excel 工作簿…</translation>
    </message>
    <message>
        <source>JSON Lines...</source>
        <translation>JSON Lines…</translation>
    </message>
    <message>
        <source>Images, in a folder for each character...</source>
        <translation>图片，按字分文件夹…</translation>
    </message>
    <message>
        <source>Keep checked results as training samples</source>
        <translation>把已核对的结果存为训练样本</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>导出</translation>
    </message>
    <message>
        <source>Saving...</source>
        <translation>正在保存…</translation>
    </message>
    <message>
        <source>Saved to {0}</source>
        <translation>已保存到 {0}</translation>
    </message>
    <message>
        <source>Samples kept on this computer: {0:,}</source>
        <translation>已在本机保存 {0:,} 个样本</translation>
    </message>
</context>
<context>
    <name>Files</name>
    <message>
        <source>All files</source>
        <translation>所有文件</translation>
    </message>
</context>
<context>
    <name>Header</name>
    <message>
        <source>Write</source>
        <translation>手写</translation>
    </message>
    <message>
        <source>Batch</source>
        <translation>批量</translation>
    </message>
    <message>
        <source>Admin</source>
        <translation>管理</translation>
    </message>
    <message>
        <source>All characters</source>
        <translation>全部字符</translation>
    </message>
    <message>
        <source>Simplified</source>
        <translation>简体字</translation>
    </message>
    <message>
        <source>Traditional</source>
        <translation>繁体字</translation>
    </message>
    <message>
        <source>GB2312 hanzi</source>
        <translation>GB2312 汉字</translation>
    </message>
    <message>
        <source>Common hanzi</source>
        <translation>一级常用字</translation>
    </message>
    <message>
        <source>Letters and digits</source>
        <translation>字母和数字</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Character set</source>
        <translation>字符集</translation>
    </message>
    <message>
        <source>米字格 guide</source>
        <translation>显示米字格</translation>
    </message>
    <message>
        <source>After {0:g} s</source>
        <translation>停笔 {0:g} 秒后</translation>
    </message>
    <message>
        <source>Accept the first candidate</source>
        <translation>自动选择首个候选字</translation>
    </message>
    <message>
        <source>Never</source>
        <translation>从不</translation>
    </message>
    <message>
        <source>Theme</source>
        <translation>外观</translation>
    </message>
    <message>
        <source>As the system</source>
        <translation>跟随系统</translation>
    </message>
    <message>
        <source>Light</source>
        <translation>浅色</translation>
    </message>
    <message>
        <source>Dark</source>
        <translation>深色</translation>
    </message>
    <message>
        <source>Language</source>
        <translation>语言</translation>
    </message>
    <message>
        <source>About, and the model&apos;s terms</source>
        <translation>关于及模型使用条款</translation>
    </message>
    <message>
        <source>Settings</source>
        <translation>设置</translation>
    </message>
    <message>
        <source>Model: {0}</source>
        <translation>模型：{0}</translation>
    </message>
</context>
<context>
    <name>LatencyPanel</name>
    <message>
        <source>Network&apos;s view</source>
        <translation>网络所见</translation>
    </message>
    <message>
        <source>ms</source>
        <translation>毫秒</translation>
    </message>
    <message>
        <source>Now</source>
        <translation>本次</translation>
    </message>
    <message>
        <source>Median</source>
        <translation>中位数</translation>
    </message>
    <message>
        <source>Preparing</source>
        <translation>预处理</translation>
    </message>
    <message>
        <source>Inference</source>
        <translation>推理</translation>
    </message>
</context>
<context>
    <name>ModelCardView</name>
    <message>
        <source>Stages: {0}</source>
        <translation>阶段：{0}</translation>
    </message>
    <message>
        <source>Started from: {0}</source>
        <translation>起点：{0}</translation>
    </message>
    <message>
        <source>Scratch</source>
        <translation>从零开始</translation>
    </message>
    <message>
        <source>Training samples: {0:,}</source>
        <translation>训练样本：{0:,}</translation>
    </message>
    <message>
        <source>Accuracy on {0:,} samples set aside: {1:.2%}</source>
        <translation>在 {0:,} 个留出样本上的准确率：{1:.2%}</translation>
    </message>
    <message>
        <source>This model has no published scores. Compare it on your own data, above.</source>
        <translation>此模型没有公布的测试结果。可在上方用自己的数据比较。</translation>
    </message>
    <message>
        <source>This model states no terms.</source>
        <translation>此模型未注明使用条款。</translation>
    </message>
    <message>
        <source>Test set</source>
        <translation>测试集</translation>
    </message>
</context>
<context>
    <name>ModelsTab</name>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Characters</source>
        <translation>字符</translation>
    </message>
    <message>
        <source>ms</source>
        <translation>毫秒</translation>
    </message>
    <message>
        <source>Accuracy</source>
        <translation>准确率</translation>
    </message>
    <message>
        <source>Overview</source>
        <translation>概况</translation>
    </message>
    <message>
        <source>Scores</source>
        <translation>测试结果</translation>
    </message>
    <message>
        <source>Terms</source>
        <translation>使用条款</translation>
    </message>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Compare</source>
        <translation>比较</translation>
    </message>
    <message>
        <source>Activate</source>
        <translation>启用</translation>
    </message>
    <message>
        <source>Import...</source>
        <translation>导入…</translation>
    </message>
    <message>
        <source>Export...</source>
        <translation>导出…</translation>
    </message>
    <message>
        <source>Remove...</source>
        <translation>删除…</translation>
    </message>
    <message>
        <source>Score every model on</source>
        <translation>测试各模型所用的数据</translation>
    </message>
    <message>
        <source>Go back to {0}</source>
        <translation>换回 {0}</translation>
    </message>
    <message>
        <source>Active</source>
        <translation>使用中</translation>
    </message>
    <message>
        <source>There are no samples to score. Add a labelled set under Data.</source>
        <translation>没有可测试的样本。请在“数据”中添加带标签的数据。</translation>
    </message>
    <message>
        <source>Saved to {0}</source>
        <translation>已保存到 {0}</translation>
    </message>
    <message>
        <source>Delete the selected model? This cannot be undone.</source>
        <translation>删除所选模型吗？此操作无法撤销。</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
</context>
<context>
    <name>Notice</name>
    <message>
        <source>Dismiss</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Left out: {0:,}. The first: {1}</source>
        <translation>跳过 {0:,} 个。第一个：{1}</translation>
    </message>
</context>
<context>
    <name>RejectionHint</name>
    <message>
        <source>Not sure. It may be outside the chosen character set.</source>
        <translation>不太确定。这个字可能不在所选字符集中。</translation>
    </message>
    <message>
        <source>Not sure. Traditional characters and Latin letters are outside the model.</source>
        <translation>不太确定。模型不识别繁体字和拉丁字母。</translation>
    </message>
    <message>
        <source>Not sure. Traditional characters are outside the model.</source>
        <translation>不太确定。模型不识别繁体字。</translation>
    </message>
    <message>
        <source>Not sure. Latin letters are outside the model.</source>
        <translation>不太确定。模型不识别拉丁字母。</translation>
    </message>
    <message>
        <source>Not sure. Pick a character, or write it again.</source>
        <translation>不太确定。请选择一个字，或重写一遍。</translation>
    </message>
</context>
<context>
    <name>ResultTableModel</name>
    <message>
        <source>Character</source>
        <translation>字</translation>
    </message>
    <message>
        <source>Confidence</source>
        <translation>置信度</translation>
    </message>
    <message>
        <source>Others</source>
        <translation>其他候选</translation>
    </message>
    <message>
        <source>Source</source>
        <translation>来源</translation>
    </message>
    <message>
        <source>ms</source>
        <translation>毫秒</translation>
    </message>
    <message>
        <source>Checked</source>
        <translation>已核对</translation>
    </message>
    <message>
        <source>Corrected</source>
        <translation>已更正</translation>
    </message>
    <message>
        <source>Error</source>
        <translation>错误</translation>
    </message>
    <message>
        <source>Blank</source>
        <translation>空白</translation>
    </message>
    <message>
        <source>page {0}</source>
        <translation>第 {0} 页</translation>
    </message>
    <message>
        <source>row {0}, column {1}</source>
        <translation>{0} 行 {1} 列</translation>
    </message>
</context>
<context>
    <name>ReviewPanel</name>
    <message>
        <source>Find a character or a file</source>
        <translation>查找字或文件</translation>
    </message>
    <message>
        <source>All results</source>
        <translation>全部结果</translation>
    </message>
    <message>
        <source>Unsure</source>
        <translation>不确定</translation>
    </message>
    <message>
        <source>Checked or corrected</source>
        <translation>已核对或更正</translation>
    </message>
    <message>
        <source>Unlike their folder</source>
        <translation>与文件夹名不符</translation>
    </message>
    <message>
        <source>Errors</source>
        <translation>错误</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>显示</translation>
    </message>
    <message>
        <source>Review least sure</source>
        <translation>先看最没把握的</translation>
    </message>
    <message>
        <source>Characters: {0:,} · Unsure: {1:,} · Checked: {2:,} · Errors: {3:,}</source>
        <translation>字数：{0:,} · 不确定：{1:,} · 已核对：{2:,} · 错误：{3:,}</translation>
    </message>
    <message>
        <source>Accuracy by folder names: {0:.1%} of {1:,}</source>
        <translation>按文件夹名计算的准确率：{0:.1%}（共 {1:,} 个）</translation>
    </message>
    <message>
        <source>Commonest confusions: {0}</source>
        <translation>最常见的混淆：{0}</translation>
    </message>
    <message>
        <source>Enter confirms, a number corrects, Delete takes it back.</source>
        <translation>回车确认，数字键更正，Delete 键撤回。</translation>
    </message>
</context>
<context>
    <name>SampleLibrary</name>
    <message>
        <source>My samples</source>
        <translation>我的样本</translation>
    </message>
</context>
<context>
    <name>TaskProgress</name>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
</context>
<context>
    <name>Time</name>
    <message>
        <source>{0:.0f} min</source>
        <translation>{0:.0f} 分钟</translation>
    </message>
    <message>
        <source>{0:,.1f} hours</source>
        <translation>{0:,.1f} 小时</translation>
    </message>
</context>
<context>
    <name>TrainTab</name>
    <message>
        <source>Adapt a model to my handwriting</source>
        <translation>让模型适应我的笔迹</translation>
    </message>
    <message>
        <source>A one-minute demonstration</source>
        <translation>一分钟演示</translation>
    </message>
    <message>
        <source>The model with traditional characters and letters</source>
        <translation>含繁体字和字母的模型</translation>
    </message>
    <message>
        <source>The default model, from scratch</source>
        <translation>从零训练默认模型</translation>
    </message>
    <message>
        <source>The small model, from the default one</source>
        <translation>小模型，由默认模型压缩而成</translation>
    </message>
    <message>
        <source>From openly licensed data alone</source>
        <translation>只用开放许可的数据</translation>
    </message>
    <message>
        <source>Recipe</source>
        <translation>方案</translation>
    </message>
    <message>
        <source>Start from</source>
        <translation>起点</translation>
    </message>
    <message>
        <source>A GPU if there is one</source>
        <translation>有 GPU 则用 GPU</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Train</source>
        <translation>训练</translation>
    </message>
    <message>
        <source>GSLRE: make it faster</source>
        <translation>GSLRE：加速</translation>
    </message>
    <message>
        <source>CRA: find what can be pruned</source>
        <translation>CRA：分析可剪枝的比例</translation>
    </message>
    <message>
        <source>ADW: prune it</source>
        <translation>ADW：剪枝</translation>
    </message>
    <message>
        <source>Share weights</source>
        <translation>权重共享</translation>
    </message>
    <message>
        <source>All settings</source>
        <translation>全部设置</translation>
    </message>
    <message>
        <source>Start training</source>
        <translation>开始训练</translation>
    </message>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>Steps</source>
        <translation>步数</translation>
    </message>
    <message>
        <source>Speed-up</source>
        <translation>加速倍数</translation>
    </message>
    <message>
        <source>Tolerance, points</source>
        <translation>容许下降（百分点）</translation>
    </message>
    <message>
        <source>Shares pruned</source>
        <translation>剪枝比例</translation>
    </message>
    <message>
        <source>Bits</source>
        <translation>位数</translation>
    </message>
    <message>
        <source>int8: smaller and faster</source>
        <translation>int8：更小更快</translation>
    </message>
    <message>
        <source>Scratch</source>
        <translation>从零开始</translation>
    </message>
    <message>
        <source>This recipe needs samples. Write some under Collect, or add data under Data.</source>
        <translation>这个方案需要样本。请在“采集”中书写，或在“数据”中添加。</translation>
    </message>
</context>
<context>
    <name>TrainingEnvironmentPanel</name>
    <message>
        <source>Install the trainer</source>
        <translation>安装训练组件</translation>
    </message>
    <message>
        <source>This bundle cannot train. Install Python 3.14, and open the app with the command below. That copy offers to install the trainer, and shares your samples and models.</source>
        <translation>此独立版不能训练。请安装 Python 3.14，再用下面的命令打开应用。那里可以安装训练器，并共用你的样本和模型。</translation>
    </message>
    <message>
        <source>Training needs PyTorch, a download of 300 MB, or about 3 GB for an NVIDIA GPU.</source>
        <translation>训练需要 PyTorch，约需下载 300 MB；使用 NVIDIA 显卡时约 3 GB。</translation>
    </message>
    <message>
        <source>Timing this computer...</source>
        <translation>正在测量本机速度…</translation>
    </message>
    <message>
        <source>GPU: {0}.</source>
        <translation>GPU：{0}。</translation>
    </message>
    <message>
        <source>No NVIDIA GPU or driver was found.</source>
        <translation>未找到 NVIDIA 显卡或驱动。</translation>
    </message>
    <message>
        <source>No GPU: this build of PyTorch is for the CPU.</source>
        <translation>无法使用 GPU：安装的是 CPU 版 PyTorch。</translation>
    </message>
    <message>
        <source>The run takes about {0}.</source>
        <translation>预计需要 {0}。</translation>
    </message>
    <message>
        <source>Installing. This takes some minutes; keep the window open.</source>
        <translation>正在安装，需要几分钟，请不要关闭窗口。</translation>
    </message>
    <message>
        <source>Installing failed: {0} To see more, run: {1}</source>
        <translation>安装失败：{0} 如需详情，请运行：{1}</translation>
    </message>
</context>
<context>
    <name>WatchTab</name>
    <message>
        <source>Run</source>
        <translation>训练任务</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Resume</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Add to Models</source>
        <translation>加入模型列表</translation>
    </message>
    <message>
        <source>Delete...</source>
        <translation>删除…</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>步</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Accuracy, %</source>
        <translation>准确率（%）</translation>
    </message>
    <message>
        <source>Share pruned, a curve for each layer</source>
        <translation>剪枝比例（每层一条曲线）</translation>
    </message>
    <message>
        <source>Points lost</source>
        <translation>下降的百分点</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Pruned, %</source>
        <translation>已剪枝（%）</translation>
    </message>
    <message>
        <source>Stage</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Accuracy</source>
        <translation>准确率</translation>
    </message>
    <message>
        <source>Multiply-adds</source>
        <translation>乘加次数</translation>
    </message>
    <message>
        <source>ms</source>
        <translation>毫秒</translation>
    </message>
    <message>
        <source>Learning</source>
        <translation>学习曲线</translation>
    </message>
    <message>
        <source>Pruning</source>
        <translation>剪枝</translation>
    </message>
    <message>
        <source>Stages</source>
        <translation>各阶段</translation>
    </message>
    <message>
        <source>Log</source>
        <translation>日志</translation>
    </message>
    <message>
        <source>No runs yet. Start one under Train.</source>
        <translation>还没有训练任务。请在“训练”中开始。</translation>
    </message>
    <message>
        <source>The last checkpoint is whole, and Resume goes on from it.</source>
        <translation>最近的检查点完好，点“继续”即可接着训练。</translation>
    </message>
    <message>
        <source>Stopping, once a checkpoint is saved...</source>
        <translation>保存检查点后即停止…</translation>
    </message>
    <message>
        <source>Stopped.</source>
        <translation>已停止。</translation>
    </message>
    <message>
        <source>Training failed: {0}</source>
        <translation>训练失败：{0}</translation>
    </message>
    <message>
        <source>Training ended suddenly, perhaps for lack of memory.</source>
        <translation>训练意外中止，可能是内存不足。</translation>
    </message>
    <message>
        <source>The disk is full. Free some space.</source>
        <translation>磁盘已满，请腾出空间。</translation>
    </message>
    <message>
        <source>Reading the data...</source>
        <translation>正在读取数据…</translation>
    </message>
    <message>
        <source>Stage: {0} · {1:,} images a second · about {2} left. The run goes on if you close the window.</source>
        <translation>阶段：{0} · 每秒 {1:,} 张 · 约剩 {2}。关闭窗口后训练仍会继续。</translation>
    </message>
    <message>
        <source>Done. Accuracy: {0:.1%}</source>
        <translation>已完成。准确率：{0:.1%}</translation>
    </message>
    <message>
        <source>the starting model</source>
        <translation>起点模型</translation>
    </message>
    <message>
        <source>That is on samples that it trained on. Under Models, compare it on other writing.</source>
        <translation>这是在训练样本上的结果。请在“模型”中用其他笔迹比较。</translation>
    </message>
    <message>
        <source>Delete this run and its checkpoint? A model that you added to Models stays.</source>
        <translation>删除这个任务及其检查点吗？已加入列表的模型会保留。</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
</context>
<context>
    <name>WritePage</name>
    <message>
        <source>Your text</source>
        <translation>文本</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Redo</source>
        <translation>重做</translation>
    </message>
    <message>
        <source>Clear</source>
        <translation>清除</translation>
    </message>
    <message>
        <source>Open image...</source>
        <translation>打开图片…</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>复制</translation>
    </message>
    <message>
        <source>Delete the last character</source>
        <translation>删除上一个字</translation>
    </message>
    <message>
        <source>Compact</source>
        <translation>小窗</translation>
    </message>
    <message>
        <source>A small window that stays on top and copies as you write</source>
        <translation>置顶的小窗口，边写边复制</translation>
    </message>
    <message>
        <source>Images</source>
        <translation>图片</translation>
    </message>
    <message>
        <source>Open image</source>
        <translation>打开图片</translation>
    </message>
    <message>
        <source>No writing found.</source>
        <translation>没有找到笔迹。</translation>
    </message>
    <message>
        <source>Click a character, or press its number.</source>
        <translation>点击候选字，或按对应的数字键。</translation>
    </message>
    <message>
        <source>Often follows {0}</source>
        <translation>“{0}”后面常用</translation>
    </message>
    <message>
        <source>Write a character, or drop or paste an image.</source>
        <translation>请写一个字，也可以拖入或粘贴图片。</translation>
    </message>
    <message>
        <source>Keep your {0} as a training sample? It stays on this computer.</source>
        <translation>把您写的“{0}”存为训练样本吗？它只保存在本机。</translation>
    </message>
    <message>
        <source>Keep</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>Kept {0}.</source>
        <translation>已保存“{0}”。</translation>
    </message>
    <message>
        <source>Copied</source>
        <translation>已复制</translation>
    </message>
    <message>
        <source>Read as a sheet</source>
        <translation>按整页识别</translation>
    </message>
    <message>
        <source>This is a page of characters, not one.</source>
        <translation>这是一整页，而不是单个字。</translation>
    </message>
</context>
</TS>
