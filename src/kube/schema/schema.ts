export type Scalar = 'string' | 'integer' | 'boolean' | 'quantity' | 'intOrString';

/** The type that the API server wants of a field. Fields that a shape does not name may hold anything. */
export type Shape =
  | { is: Scalar | 'verbatim' }
  | { is: 'list'; of: Shape }
  | { is: 'map'; of: Shape; keepsNullKeys?: true }
  | { is: 'object'; fields: ReadonlyMap<string, Shape>; required: readonly (readonly [string, Shape])[] };

export type Fields = Readonly<Record<string, Shape>>;

export const string: Shape = { is: 'string' };
export const integer: Shape = { is: 'integer' };
export const boolean: Shape = { is: 'boolean' };
export const quantity: Shape = { is: 'quantity' };
export const intOrString: Shape = { is: 'intOrString' };
/** Anything, and its nulls stay. */
export const verbatim: Shape = { is: 'verbatim' };

export const list = (of: Shape): Shape => ({ is: 'list', of });
export const map = (of: Shape): Shape => ({ is: 'map', of });

/** A `required` field that is left out gets its type's empty value, as it does when the API server decodes it. */
export function object(optional: Fields, required: Fields = {}): Shape {
  return {
    is: 'object',
    fields: new Map(Object.entries({ ...optional, ...required })),
    required: Object.entries(required),
  };
}

/** Fields of one shape, by their names with spaces between. */
export function each(names: string, shape: Shape): Fields {
  return Object.fromEntries(names.split(' ').map((name) => [name, shape]));
}

export const strings = list(string);
export const stringMap = map(string);
export const quantities = map(quantity);
