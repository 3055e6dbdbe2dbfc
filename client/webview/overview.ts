/** The page of a namespace, or of all namespaces. */
import type { EdgeState, Overview, PromiseView } from '../../server/src/features/preview/view';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import type { OverviewScreen } from '../src/preview/messages';
import { stateSign, type ViewState } from './controls';
import { remarkList, remarkText } from './explanation';
import { graphView, findSelectedEdge } from './graph';
import { heading, hint, notice, tabPanel, toolbar, type Tabs } from './page';

const STATUSES: Record<PromiseView['status'], { readonly state: EdgeState; readonly name: string }> = {
  broken: { state: 'forbidden', name: 'Broken' },
  unproved: { state: 'unknown', name: 'Not proved' },
  kept: { state: 'allowed', name: 'Kept' },
};

export function overviewPage(screen: OverviewScreen, view: ViewState): Markup {
  const { overview } = screen;
  return element(
    'main',
    { class: 'preview' },
    heading(overview, overview.context),
    toolbar(listTabs(overview), view.tab),
    tabPanel(view.tab, ...content(screen, view)),
  );
}

function listTabs({ promises, gaps }: Overview): Tabs {
  const [worst] = promises;
  const alike = promises.filter(({ status }) => status === worst?.status).length;
  const tally = (state: EdgeState, text: string): Markup =>
    element('span', { class: 'tally' }, ' ', stateSign(state), text);
  return [
    ['graph', 'Graph'],
    [
      'promises',
      'Promises',
      worst && tally(STATUSES[worst.status].state, `${alike} ${STATUSES[worst.status].name.toLowerCase()}`),
    ],
    ['gaps', 'Gaps', gaps.length > 0 && tally('unknown', String(gaps.length))],
  ];
}

function content(screen: OverviewScreen, view: ViewState): Child[] {
  const { graph, promises, gaps, region } = screen.overview;
  const list = (...items: Markup[]): Markup =>
    element('div', { class: 'explanation', tabindex: 0, 'data-key': `list of ${view.tab}` }, ...items);
  if (view.tab === 'promises') {
    if (promises.length > 0) return [list(...promises.map(promiseSection))];
    return [notice('There are no promises. Under "never" in .jobnet.yaml, say which connections must be impossible.')];
  }
  if (view.tab === 'gaps') {
    const sections = gaps.map((gap) =>
      element(
        'div',
        { class: 'side' },
        element('h3', {}, stateSign('unknown'), element('span', {}, ...remarkText(gap))),
      ),
    );
    return [gaps.length > 0 ? list(...sections) : notice('There are no gaps here: nothing was left unchecked.')];
  }
  if (graph.nodes.length === 0) return [notice('No file puts a workload into this namespace.')];
  const card = region.namespace === undefined ? 'a namespace' : 'a workload';
  return [
    graphView(screen, view),
    !findSelectedEdge(graph, view) && hint(`Select ${card} to open it, or a label for its explanation.`),
  ];
}

function promiseSection(promise: PromiseView): Markup {
  const { status, findings, findingCount } = promise;
  const { state, name } = STATUSES[status];
  return element(
    'section',
    { class: 'side promise' },
    element('h2', { class: `verdict ${state}` }, stateSign(state), name),
    element('p', { class: 'reasons route' }, ...remarkText(promise)),
    remarkList(findings, 'reasons'),
    findingCount > findings.length &&
      element('p', { class: 'reasons' }, `The Problems panel has ${findingCount - findings.length} more.`),
  );
}
