export const PAGE_STYLE = `
:root, :host {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1b1f27; --soft: #5f6877; --rule: #e3e6eb;
  --working: #1f9d55; --delegating: #7fd0a1; --permission: #dc2f45; --error: #8e1b8b; --idle: #f3d9a0;
  --limited: #9aa3b2; --suspended: #c3c9d4; --unknown: #dfe3e9; --suspect: #eceef2; --focus: #2f6fde;
}
@media (prefers-color-scheme: dark) {
  :root, :host {
    --page: #111318; --card: #1a1d24; --ink: #e6e9ef; --soft: #98a1b0; --rule: #2a2f3a;
    --working: #3fc47c; --delegating: #23744a; --permission: #ff5c70; --error: #d777e0; --idle: #8a7033;
    --limited: #6b7484; --suspended: #454c5a; --unknown: #313743; --suspect: #242832; --focus: #6ea2ff;
  }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 32px 24px; max-width: 1280px; background: var(--page); color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
h1 { margin: 0 0 20px; font-size: 24px; }
h1 small { margin-left: 8px; font-size: 15px; font-weight: 400; color: var(--soft); }
h2 { margin: 0 0 12px; font-size: 15px; }
section { margin-bottom: 16px; padding: 16px 20px; background: var(--card); border: 1px solid var(--rule);
  border-radius: 10px; overflow-x: auto; }
.cards { display: flex; flex-wrap: wrap; column-gap: 16px; }
.cards section { flex: 1 1 300px; }
dl { display: grid; grid-template-columns: auto auto 1fr; gap: 6px 12px; margin: 0; align-items: baseline; }
dt { white-space: nowrap; }
dd { margin: 0; }
.value { font-size: 18px; font-weight: 600; text-align: right; }
.note, .legend, thead { color: var(--soft); font-size: 12px; font-weight: 400; }
table { width: 100%; min-width: 640px; border-collapse: collapse; }
thead th { font-weight: 400; }
th, td { padding: 0 0 0 16px; text-align: right; white-space: nowrap; }
tbody th { padding: 4px 0; max-width: 260px; overflow: hidden; text-overflow: ellipsis; text-align: left; }
tbody th span { font-weight: 400; color: var(--soft); }
tbody tr:hover { background: var(--page); }
.wide { width: 100%; }
svg { display: block; width: 100%; height: 30px; overflow: visible; }
thead svg { height: 20px; }
svg text { fill: var(--soft); text-anchor: middle; }
svg line { stroke: var(--rule); }
.tip { fill: transparent; }
.tip:hover { fill: var(--ink); opacity: .2; }
.subagent { fill: var(--working); opacity: .45; }
.legend { display: flex; flex-wrap: wrap; gap: 4px 16px; margin: 12px 0 0; padding: 0; list-style: none; }
.legend svg { display: inline-block; width: 14px; height: 10px; margin-right: 6px; }
.legend .thin { height: 3px; vertical-align: middle; }
.meter { height: 10px; }
p.note { margin: 10px 0 0; }
@media (width < 46rem) {
  section { padding: 14px; }
  table { min-width: 0; }
  tr { display: flex; flex-wrap: wrap; align-items: baseline; padding-bottom: 6px; }
  tr > :first-child { flex: 1 1 0; min-width: 0; padding: 0; }
  tr > :nth-child(n+3) { flex: 0 0 50px; padding: 0; font-size: 12px; white-space: normal; }
  tr > .wide { order: 1; flex: 1 0 100%; padding: 0; }
  thead .wide:empty, thead text:nth-child(odd) { display: none; }
}
`;
