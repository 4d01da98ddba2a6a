export type Scalar = 'string' | 'integer' | 'boolean' | 'quantity' | 'intOrString';

/** The type that the API server requires for a field. Fields that a schema does not name may hold anything. */
export type Schema =
  | { is: Scalar | 'verbatim' }
  | { is: 'list'; of: Schema }
  | { is: 'map'; of: Schema; keepsNullKeys?: true }
  | { is: 'object'; fields: ReadonlyMap<string, Schema>; required: readonly (readonly [string, Schema])[] };

export type Fields = Readonly<Record<string, Schema>>;

export const string: Schema = { is: 'string' };
export const integer: Schema = { is: 'integer' };
export const boolean: Schema = { is: 'boolean' };
export const quantity: Schema = { is: 'quantity' };
export const intOrString: Schema = { is: 'intOrString' };
/** Accepts any value, and keeps the nulls in it. */
export const verbatim: Schema = { is: 'verbatim' };

export const list = (of: Schema): Schema => ({ is: 'list', of });
export const map = (of: Schema): Schema => ({ is: 'map', of });

/** A `required` field that is left out gets its type's empty value, as it does when the API server decodes it. */
export function object(optional: Fields, required: Fields = {}): Schema {
  return {
    is: 'object',
    fields: new Map(Object.entries({ ...optional, ...required })),
    required: Object.entries(required),
  };
}

/** Gives several fields the same schema. `names` is separated by spaces. */
export function each(names: string, schema: Schema): Fields {
  return Object.fromEntries(names.split(' ').map((name) => [name, schema]));
}

export const strings = list(string);
export const stringMap = map(string);
export const quantities = map(quantity);
