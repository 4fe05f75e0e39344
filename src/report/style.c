#include "report/style.h"

/* The plots' colours are spelt out in each rule: viewers other than browsers know no variables, and
 * would paint an image black. */
#define GROUNDS_AND_INKS(ground, card, ink, soft, rule, edge, tag)                                 \
    ":root{--ground:" ground ";--card:" card ";--ink:" ink ";--soft:" soft ";--rule:" rule         \
    ";--edge:" edge ";--tag:" tag "}\n"                                                            \
    "text{fill:" ink "}.ring{stroke:" ink "}.tick{fill:" soft "}.pointer{stroke:" soft "}"         \
    ".card,.hollow{fill:" card "}.halo{stroke:" card "}.card,.grid{stroke:" rule "}"               \
    ".edge,.roof{stroke:" edge "}\n"

/* The hues are Okabe and Ito's for colour-blind readers, in the order of be_hue; on a dark ground
 * they are lighter. */
#define LIGHT                                                                                      \
    GROUNDS_AND_INKS("#f4f5f7", "#fff", "#1c2128", "#59636e", "#e1e4e8", "#b6bdc6", "#fff1c2")     \
    ".hue0{color:#454c56}.hue1{color:#d55e00}.hue2{color:#0072b2}.hue3{color:#cc79a7}"             \
    ".hue4{color:#009e73}.hue5{color:#e69f00}.hue6{color:#56b4e9}\n"
#define DARK                                                                                       \
    GROUNDS_AND_INKS("#0d1117", "#161b22", "#e6edf3", "#9da7b3", "#2a313b", "#505a67", "#4a3c10")  \
    ".hue0{color:#d0d7de}.hue1{color:#f0761f}.hue2{color:#3b93e6}.hue3{color:#dd8fba}"             \
    ".hue4{color:#1fbf92}.hue5{color:#f0d040}.hue6{color:#9bdcff}\n"

const char be_style_plots[] =
    ":root{font-family:system-ui,-apple-system,'Segoe UI',Helvetica,Arial,sans-serif}\n"
    "svg{overflow:visible}\n"
    "text{font-size:13px}\n"
    ".middle{text-anchor:middle}.end{text-anchor:end}\n"
    ".tick{font-size:12px}\n"
    ".mark{font-size:12px;font-weight:600}\n"
    ".halo{paint-order:stroke;stroke-width:4px;stroke-linejoin:round}\n"
    ".edge{fill:none}\n"
    ".line,.roof{fill:none;stroke-linejoin:round;vector-effect:non-scaling-stroke}\n"
    ".line{stroke:currentColor;stroke-width:2}\n"
    ".roof{stroke-width:8;opacity:.6}\n"
    ".dash1{stroke-dasharray:7 4}.dash2{stroke-dasharray:2 3}.dash3{stroke-dasharray:10 3 2 3}\n"
    ".point{fill:currentColor;stroke:currentColor;stroke-width:1.2;stroke-linejoin:round}\n"
    ".pointer{stroke-dasharray:3 3}\n"
    ".ring{fill:none;stroke-width:1.5}\n" LIGHT "@media(prefers-color-scheme:dark){\n" DARK "}\n";

const char be_style_page[] =
    ":root{color-scheme:light dark;-webkit-text-size-adjust:100%}*{box-sizing:border-box}\n"
    "body{max-width:900px;margin:0 auto;padding:32px 20px;background:var(--ground);"
    "color:var(--ink);line-height:1.5;overflow-wrap:anywhere}\n"
    "h1{margin:0 0 16px;font-size:1.9rem;letter-spacing:-.02em}\n"
    "h2{margin:44px 0 4px;font-size:1.4rem;letter-spacing:-.01em}\n"
    "h3{margin:0 0 6px;font-size:1.05rem}h4{margin:14px 0 2px;font-size:.85rem}\n"
    "p{margin:6px 0}small{margin-left:4px;font-size:.85em;font-weight:400}\n"
    "small,dt,th,footer,.introduction,.note,.remedy,.untimed{color:var(--soft)}\n"
    "figure,article{margin:14px 0;padding:18px 20px;background:var(--card);"
    "border:1px solid var(--rule);border-radius:10px}\n"
    "body{display:flex;flex-direction:column}header,nav{order:-1}\n"
    "nav{display:flex;flex-wrap:wrap;gap:6px}nav a{padding:3px 12px;border-radius:16px;"
    "border:1px solid var(--edge);color:inherit;font-size:.85rem;text-decoration:none}\n"
    "footer{margin-top:32px}footer,.note{font-size:.8rem}\n"
    "dl{display:flex;flex-wrap:wrap;gap:8px 28px;margin:0}dt{font-size:.75rem}"
    "dd{margin:0;font-size:.9rem}\n"
    ".verdict{margin:8px 0 14px;font-size:1.15rem}.prediction{margin-bottom:14px}\n"
    "code{display:inline-block;font-size:.88em}\n"
    "ol{margin:8px 0 0;padding-left:24px}\n"
    ".letter{display:inline-block;min-width:1.5em;border-radius:4px;background:var(--ink);"
    "color:var(--card);font-size:.8em;text-align:center}\n"
    "mark{padding:1px 6px;border-radius:8px;background:var(--tag);color:var(--ink);"
    "font-size:.7rem;white-space:nowrap}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:2px 18px;margin:12px 0 6px;padding:0;"
    "font-size:.82rem}\n"
    ".legend li{display:flex;align-items:center;gap:6px}.legend li>*{flex:none}\n"
    ".swatch{width:12px;height:12px;border-radius:3px}\n"
    ".plot{padding:0 16px 44px 68px}.plot>svg{display:block;width:100%;height:330px}\n"
    ".bars{display:grid;grid-template-columns:fit-content(45%) 1fr auto;gap:4px 12px;"
    "align-items:center;margin:10px 0;font-size:.82rem}\n"
    ".bar{display:contents}.bars>h4,.bars>p{grid-column:1/-1}\n"
    ".bar>:last-child,.number{white-space:nowrap;text-align:right;font-variant-numeric:tabular-"
    "nums}\n"
    ".stack{display:flex;height:15px;min-width:2px;overflow:hidden;border-radius:3px}\n"
    ".stack,.rest{background:var(--edge)}.stack i,.swatch:not(.rest){background:currentColor}\n"
    ".stack i+i{box-shadow:-1px 0 var(--card)}\n"
    ".estimate{position:relative}.estimate::after{content:'';position:absolute;inset:0;"
    "pointer-events:none;background:repeating-linear-gradient(135deg,var(--card) 0 1.5px,"
    "transparent 1.5px 6px)}\n"
    "details{margin-top:8px;font-size:.82rem}summary{padding:4px 0;cursor:pointer}\n"
    ".scroll{overflow-x:auto}table{min-width:100%;border-collapse:collapse}\n"
    "th,td{padding:4px 8px;border-bottom:1px solid var(--rule);white-space:nowrap;"
    "vertical-align:top}\n"
    "th{font-weight:600}.words{text-align:left}.long{min-width:20em;white-space:normal}\n"
    "@media(max-width:600px){body{padding:20px 8px}figure,article{padding:14px 10px}"
    "h1,h2,section>p,nav,footer{padding:0 10px}.plot{padding-right:10px}.plot>svg{height:270px}"
    ".wide{display:none}.bars{display:block}.bar>div{grid-area:2/1/3/3}"
    ".bar{display:grid;grid-template-columns:minmax(0,1fr) auto;gap:0 8px;margin:4px 0}}\n"
    "@media print{figure{break-inside:avoid}*{print-color-adjust:exact}}\n";
