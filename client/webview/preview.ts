import type { Variant } from '../../server/src/features/preview/view';
import { element, type Child, type Markup } from '../src/preview/drawing/markup';
import type { PreviewScreen } from '../src/preview/messages';
import { button, type ViewState } from './controls';
import { graphView, findSelectedEdge } from './graph';
import { heading, hint, notice, tabPanel, toolbar, type Tabs } from './page';
import { yamlView } from './yaml';

const VARIANTS: readonly (readonly [Variant, string])[] = [
  ['written', 'As written'],
  ['generated', 'With generated policies'],
];

const TABS: Tabs = [
  ['graph', 'Graph'],
  ['generated', 'Generated YAML'],
  ['operator', 'Operator policies'],
];

export function previewPage(screen: PreviewScreen, view: ViewState): Markup {
  const { preview, variant } = screen;
  const { kind, context, notes, generatedYaml } = preview;
  return element(
    'main',
    { class: 'preview' },
    heading(preview, `${kind} in ${context}`, generatedYaml !== '' && variantSwitch(variant)),
    toolbar(TABS, view.tab),
    ...notes.map((note) => element('p', { class: 'note', role: 'note' }, note)),
    tabPanel(view.tab, ...content(screen, view)),
  );
}

function variantSwitch(variant: Variant): Markup {
  const choices = VARIANTS.map(([each, label]) =>
    button({ type: 'variant', variant: each }, { 'aria-pressed': String(each === variant) }, label),
  );
  return element('div', { class: 'switch', role: 'group', 'aria-label': 'Policies' }, ...choices);
}

function content(screen: PreviewScreen, view: ViewState): Child[] {
  const { graph, name, generatedYaml, operatorYaml } = screen.preview;
  switch (view.tab) {
    case 'generated':
      if (generatedYaml === '')
        return [notice('JobNet generates policies for jobs and webhook servers. This is neither.')];
      return [saveBar(), yamlView(generatedYaml, 'Generated policies')];
    case 'operator':
      if (operatorYaml === '') return [notice(`No operator will create a network policy for ${name}.`)];
      return [yamlView(operatorYaml, 'Operator policies')];
    default:
      return [
        screen.variant === 'generated' && saveBar(),
        graphView(screen, view),
        !findSelectedEdge(graph, view) && hint('Select an edge for its explanation and fix, or a card for its source.'),
      ];
  }
}

function saveBar(): Markup {
  return element(
    'div',
    { class: 'note' },
    element('span', {}, 'A proposal, which adds to the policies that you have.'),
    button({ type: 'save' }, { class: 'primary' }, 'Save policies…'),
  );
}
