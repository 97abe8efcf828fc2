# What the API server checks of a spec, beyond what controller-gen's markers can say. This is
# merged into the schema of the spec alone, so that the status can hold any spec that was stored.
properties:
  selector:
    x-kubernetes-validations:
      - rule: >-
          (has(self.allNodes) && self.allNodes) !=
          (has(self.nodeNames) || has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchExpressions) && size(self.matchExpressions) > 0)
        message: "give nodeNames, matchLabels or matchExpressions, or else allNodes: true for every Node"
    properties:
      matchLabels: &labels
        # The API server takes the rules below only for a map of a bounded size.
        maxProperties: &most 10000
        # Without nullable, the API server drops a key that has no value, and says nothing.
        additionalProperties:
          nullable: true
          maxLength: 63
          pattern: &value ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
        x-kubernetes-validations:
          - &hasValues
            rule: self.all(k, dyn(self[k]) != null)
            message: each key needs a value; write "" for an empty one
          - rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
            message: each key must be a name of at most 63 letters, digits, -, _ and ., with an optional DNS name and / before it
      matchExpressions:
        items:
          properties:
            key: &key
              pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
            operator:
              enum: [In, NotIn, Exists, DoesNotExist]
            values:
              items: {maxLength: 63, pattern: *value}
      nodeNames:
        items: {maxLength: 253, pattern: "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"}
  labels: *labels
  annotations:
    maxProperties: *most
    additionalProperties:
      nullable: true
    x-kubernetes-validations:
      - *hasValues
      - rule: self.all(k, k.matches('^([A-Za-z0-9]([-A-Za-z0-9.]{0,251}[A-Za-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
        message: each key must be a name of at most 63 letters, digits, -, _ and ., with an optional DNS name and / before it
  taints: &taints
    items:
      properties:
        key: *key
        value: {maxLength: 63, pattern: *value}
  startupTaints: *taints
  remove:
    properties:
      labels:
        items: *key
