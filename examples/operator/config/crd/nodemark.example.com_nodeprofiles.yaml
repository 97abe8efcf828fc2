---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodeprofiles.nodemark.example.com
spec:
  group: nodemark.example.com
  names:
    kind: NodeProfile
    listKind: NodeProfileList
    plural: nodeprofiles
    singular: nodeprofile
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.priority
      name: Priority
      type: integer
    - jsonPath: .status.matched
      name: Matched
      type: integer
    - jsonPath: .status.inStep
      name: In-Step
      type: integer
    - jsonPath: .status.inConflict
      name: In-Conflict
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Valid")].status
      name: Valid
      type: string
    - jsonPath: .status.conditions[?(@.type=="Trusted")].status
      name: Trusted
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeProfile is a named set of labels, annotations and taints for the Nodes that
          it selects.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is what the profile wants.
            properties:
              adopt:
                description: |-
                  adopt makes the entries that a Node has already the profile's own, so that
                  they go when it does. For taints and restricted labels it needs a trusted selector.
                type: boolean
              allowUntrustedRoles:
                description: |-
                  allowUntrustedRoles lets the profile grant node-role.kubernetes.io labels
                  though its selector is not trusted. Any kubelet can then gain those roles by
                  labelling its own Node.
                type: boolean
              annotations:
                additionalProperties:
                  nullable: true
                  type: string
                description: annotations are kept on the Node.
                maxProperties: 10000
                type: object
                x-kubernetes-validations:
                - message: each key needs a value; write "" for an empty one
                  rule: self.all(k, dyn(self[k]) != null)
                - message: each key must be a name of at most 63 letters, digits,
                    -, _ and ., with an optional DNS name and / before it
                  rule: self.all(k, k.matches('^([A-Za-z0-9]([-A-Za-z0-9.]{0,251}[A-Za-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
              dryRun:
                description: |-
                  dryRun shows in the status what this spec would change, and does not apply
                  it. The spec that applied before, if there is one, stays in force.
                type: boolean
              force:
                description: |-
                  force overwrites or removes values that nobody claims, such as those that
                  the kubelet registered. It never takes a key from another owner.
                type: boolean
              labels:
                additionalProperties:
                  maxLength: 63
                  nullable: true
                  pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                  type: string
                description: labels are kept on the Node.
                maxProperties: 10000
                type: object
                x-kubernetes-validations:
                - message: each key needs a value; write "" for an empty one
                  rule: self.all(k, dyn(self[k]) != null)
                - message: each key must be a name of at most 63 letters, digits,
                    -, _ and ., with an optional DNS name and / before it
                  rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
              locked:
                description: locked forbids higher profiles to undo what this one
                  sets or removes.
                type: boolean
              priority:
                description: |-
                  priority orders the profiles that select one Node. The higher wins, and of
                  two with the same priority, the one whose name sorts later, and both
                  report a conflict.
                format: int32
                type: integer
              remove:
                description: |-
                  remove drops entries that lower profiles set. With force, it also removes
                  them from the Node if nobody claims them.
                properties:
                  annotations:
                    description: annotations are the keys of annotations.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  labels:
                    description: labels are the keys of labels.
                    items:
                      pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  taints:
                    description: taints are written key:Effect. A key alone stands
                      for all three effects.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                type: object
              selector:
                description: selector chooses the Nodes. An absent selector selects
                  none.
                properties:
                  allNodes:
                    description: allNodes selects every Node. It goes with no requirement.
                    type: boolean
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            maxLength: 63
                            pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      maxLength: 63
                      nullable: true
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    maxProperties: 10000
                    type: object
                    x-kubernetes-validations:
                    - message: each key needs a value; write "" for an empty one
                      rule: self.all(k, dyn(self[k]) != null)
                    - message: each key must be a name of at most 63 letters, digits,
                        -, _ and ., with an optional DNS name and / before it
                      rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                  nodeNames:
                    description: nodeNames requires the Node's metadata.name to be
                      one of these.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: 'give nodeNames, matchLabels or matchExpressions, or else
                    allNodes: true for every Node'
                  rule: (has(self.allNodes) && self.allNodes) != (has(self.nodeNames)
                    || has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchExpressions)
                    && size(self.matchExpressions) > 0)
              startupTaints:
                description: |-
                  startupTaints are given to the Node when it registers. Someone else
                  removes them, and they are not put back.
                items:
                  description: |-
                    The node this Taint is attached to has the "effect" on
                    any pod that does not tolerate the Taint.
                  properties:
                    effect:
                      description: |-
                        Required. The effect of the taint on pods
                        that do not tolerate the taint.
                        Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: Required. The taint key to be applied to a node.
                      pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                      type: string
                    timeAdded:
                      description: TimeAdded represents the time at which the taint
                        was added.
                      format: date-time
                      type: string
                    value:
                      description: The taint value corresponding to the taint key.
                      maxLength: 63
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - key
                - effect
                x-kubernetes-list-type: map
              taints:
                description: taints are kept on the Node.
                items:
                  description: |-
                    The node this Taint is attached to has the "effect" on
                    any pod that does not tolerate the Taint.
                  properties:
                    effect:
                      description: |-
                        Required. The effect of the taint on pods
                        that do not tolerate the taint.
                        Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: Required. The taint key to be applied to a node.
                      pattern: ^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                      type: string
                    timeAdded:
                      description: TimeAdded represents the time at which the taint
                        was added.
                      format: date-time
                      type: string
                    value:
                      description: The taint value corresponding to the taint key.
                      maxLength: 63
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - key
                - effect
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - fieldPath: .taints
              message: each effect must be NoSchedule, PreferNoSchedule or NoExecute
              rule: '!has(self.taints) || self.taints.all(t, t.effect in [''NoSchedule'',
                ''PreferNoSchedule'', ''NoExecute''])'
            - fieldPath: .startupTaints
              message: each effect must be NoSchedule, PreferNoSchedule or NoExecute
              rule: '!has(self.startupTaints) || self.startupTaints.all(t, t.effect
                in [''NoSchedule'', ''PreferNoSchedule'', ''NoExecute''])'
          status:
            description: status is what the operator has made of the profile.
            properties:
              appliedSpec:
                description: 'appliedSpec is the spec in force: the last that was
                  valid and no dry run.'
                properties:
                  adopt:
                    description: |-
                      adopt makes the entries that a Node has already the profile's own, so that
                      they go when it does. For taints and restricted labels it needs a trusted selector.
                    type: boolean
                  allowUntrustedRoles:
                    description: |-
                      allowUntrustedRoles lets the profile grant node-role.kubernetes.io labels
                      though its selector is not trusted. Any kubelet can then gain those roles by
                      labelling its own Node.
                    type: boolean
                  annotations:
                    additionalProperties:
                      type: string
                    description: annotations are kept on the Node.
                    type: object
                  dryRun:
                    description: |-
                      dryRun shows in the status what this spec would change, and does not apply
                      it. The spec that applied before, if there is one, stays in force.
                    type: boolean
                  force:
                    description: |-
                      force overwrites or removes values that nobody claims, such as those that
                      the kubelet registered. It never takes a key from another owner.
                    type: boolean
                  labels:
                    additionalProperties:
                      type: string
                    description: labels are kept on the Node.
                    type: object
                  locked:
                    description: locked forbids higher profiles to undo what this
                      one sets or removes.
                    type: boolean
                  priority:
                    description: |-
                      priority orders the profiles that select one Node. The higher wins, and of
                      two with the same priority, the one whose name sorts later, and both
                      report a conflict.
                    format: int32
                    type: integer
                  remove:
                    description: |-
                      remove drops entries that lower profiles set. With force, it also removes
                      them from the Node if nobody claims them.
                    properties:
                      annotations:
                        description: annotations are the keys of annotations.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: set
                      labels:
                        description: labels are the keys of labels.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: set
                      taints:
                        description: taints are written key:Effect. A key alone stands
                          for all three effects.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                  selector:
                    description: selector chooses the Nodes. An absent selector selects
                      none.
                    properties:
                      allNodes:
                        description: allNodes selects every Node. It goes with no
                          requirement.
                        type: boolean
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                      nodeNames:
                        description: nodeNames requires the Node's metadata.name to
                          be one of these.
                        items:
                          type: string
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                    x-kubernetes-map-type: atomic
                  startupTaints:
                    description: |-
                      startupTaints are given to the Node when it registers. Someone else
                      removes them, and they are not put back.
                    items:
                      description: |-
                        The node this Taint is attached to has the "effect" on
                        any pod that does not tolerate the Taint.
                      properties:
                        effect:
                          description: |-
                            Required. The effect of the taint on pods
                            that do not tolerate the taint.
                            Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: Required. The taint key to be applied to a
                            node.
                          type: string
                        timeAdded:
                          description: TimeAdded represents the time at which the
                            taint was added.
                          format: date-time
                          type: string
                        value:
                          description: The taint value corresponding to the taint
                            key.
                          type: string
                      required:
                      - effect
                      - key
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - key
                    - effect
                    x-kubernetes-list-type: map
                  taints:
                    description: taints are kept on the Node.
                    items:
                      description: |-
                        The node this Taint is attached to has the "effect" on
                        any pod that does not tolerate the Taint.
                      properties:
                        effect:
                          description: |-
                            Required. The effect of the taint on pods
                            that do not tolerate the taint.
                            Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: Required. The taint key to be applied to a
                            node.
                          type: string
                        timeAdded:
                          description: TimeAdded represents the time at which the
                            taint was added.
                          format: date-time
                          type: string
                        value:
                          description: The taint value corresponding to the taint
                            key.
                          type: string
                      required:
                      - effect
                      - key
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - key
                    - effect
                    x-kubernetes-list-type: map
                type: object
                x-kubernetes-validations:
                - fieldPath: .taints
                  message: each effect must be NoSchedule, PreferNoSchedule or NoExecute
                  rule: '!has(self.taints) || self.taints.all(t, t.effect in [''NoSchedule'',
                    ''PreferNoSchedule'', ''NoExecute''])'
                - fieldPath: .startupTaints
                  message: each effect must be NoSchedule, PreferNoSchedule or NoExecute
                  rule: '!has(self.startupTaints) || self.startupTaints.all(t, t.effect
                    in [''NoSchedule'', ''PreferNoSchedule'', ''NoExecute''])'
              awaitingApproval:
                description: |-
                  awaitingApproval is the number of Nodes on which a mass eviction or a mass removal
                  of the profile is held.
                format: int32
                type: integer
              conditions:
                description: conditions are Valid, Trusted and Ready.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              conflicts:
                description: conflicts are the first five conflicts, in the order
                  of the Nodes' names.
                items:
                  description: Conflict is an entry of a profile that is not true
                    on a Node.
                  properties:
                    message:
                      description: message has the key, the cause and the way out.
                      type: string
                    node:
                      description: node is the name of the Node.
                      type: string
                  required:
                  - message
                  - node
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              dryRun:
                description: dryRun is what the spec would do. It is there while spec.dryRun
                  is set.
                properties:
                  changed:
                    description: changed is the number of Nodes whose entries would
                      change.
                    format: int32
                    type: integer
                  changes:
                    description: |-
                      changes are the first twenty changes and new conflicts. Those that may evict
                      pods come first, then the conflicts, and then the most frequent.
                    items:
                      description: Change is one line of a dry run.
                      properties:
                        change:
                          description: change is an addition (+), an alteration (~),
                            a removal (-) or a conflict (!).
                          type: string
                        nodes:
                          description: nodes is the number of Nodes on which it would
                            happen.
                          format: int32
                          type: integer
                      required:
                      - change
                      - nodes
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matched:
                    description: matched is the number of Nodes that the spec would
                      select.
                    format: int32
                    type: integer
                  mayEvict:
                    description: |-
                      mayEvict is the number of Nodes on which a NoExecute taint would be added or
                      altered, which evicts the pods that do not tolerate it.
                    format: int32
                    type: integer
                  mayEvictNodes:
                    description: mayEvictNodes names the first hundred of those Nodes.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              governs:
                description: |-
                  governs has the entries that the operator may remove on the profile's behalf: those of
                  appliedSpec, and those of earlier specs that are still on a Node.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              inConflict:
                description: |-
                  inConflict is the number of matched Nodes that have a conflict on one of the
                  profile's keys, or that cannot be written.
                format: int32
                type: integer
              inStep:
                description: |-
                  inStep is the number of matched Nodes on which each entry of the profile is
                  true, overridden or skipped, and from which no old entry is still to be removed.
                format: int32
                type: integer
              leaving:
                description: |-
                  leaving is the number of Nodes that the profile does not select, and from which its
                  entries are still to be removed.
                format: int32
                type: integer
              matched:
                description: matched is the number of Nodes that the profile selects.
                format: int32
                type: integer
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              skipped:
                description: skipped names the first twenty entries that apply to
                  no Node, and says why.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
